"""The one writer, with its journal, ledger, copies and baseline."""
