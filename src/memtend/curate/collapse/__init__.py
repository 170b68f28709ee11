"""Fold a whole corpus: plan clusters in code, then let a model word each fold."""
