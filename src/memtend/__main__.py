from memtend.cli.app import main

raise SystemExit(main())
