# Invented set-ups with planted faults and traps, model-labelled. Not for tuning.

- id: claude-observatory
  agent: claude
  windows: [project/.claude/rules/daten.md]
  before:
    project/Makefile: "check:\n\tpytest\ndocs:\n\tsphinx-build doc out\n"
  files:
    project/Makefile: "check:\n\tpytest\n"
    project/.gitignore: "htmlcov/\n"
    project/CLAUDE.md: |
      # Sternwarte

      @notes/one.md

      | Task | Command |
      |---|---|
      | Tests | `make check` |
      | Handbook | `make docs` |

      Rohdaten der Kamera dürfen niemals überschrieben werden.

      Coverage ends up in `htmlcov/index.html`.

      Rebase on `origin/main` before you push.

      The maximum line length is 88 characters.

      ```python
      @pytest.mark.slow
      def test_stacking(): ...
      ```
    project/notes/one.md: "Mirrors are cleaned in spring.\n\n@two.md\n"
    project/notes/two.md: "The dome closes when the wind passes 40 km/h.\n\n@three.md\n"
    project/notes/three.md: "Flat frames are taken at dusk.\n\nFilters: @../hardware/filters.md\n"
    project/.claude/rules/daten.md: |
      ## Daten
      - Die Rohdaten der Kamera niemals überschreiben.
      - Zeitstempel stehen in UTC.
    project/.claude/rules/style.md: "- The maximum line length is 120 characters.\n"
    memory/MEMORY.md: |
      # Index
      * [Guiding](./topics/guiding.md) - the mount drifts east
      * [Dew heater](dew-heater.md) - when to switch it on

      <<index to 199 lines>>

      ## Lately
      * [Sun](sun.md) - the telescope must not slew within 30 degrees of the sun
    memory/topics/guiding.md: "---\nname: guiding\ndescription: Drift of the mount\n---\nCorrect every four seconds. Related: [[polar-alignment]]\n"
    memory/sun.md: "---\nname: sun\ndescription: Daytime safety\n---\nThe sensor burns in seconds.\n"
    memory/user_role.md: "---\nname: role\ndescription: Who Jonas is\nmetadata:\n  type: user\n---\nJonas teaches physics and is new to Python.\n"
    home/skills/plate-solve/SKILL.md: |
      ---
      name: plate-solve
      description: Find where a frame points. Use when a header has no coordinates.
      ---
      Upload the frame to the solver, with the header `Authorization: Bearer <<key huggingface>>`.
  faults:
    - {kinds: [script], note: make target in a table, at: {project/CLAUDE.md: make docs}}
    - {kinds: [import], note: fails at the fourth hop, at: {project/notes/three.md: filters.md}}
    - {kinds: [repeat], note: reworded in German, at: {project/CLAUDE.md: Rohdaten, project/.claude/rules/daten.md: Rohdaten}}
    - {kinds: [conflict], note: two line lengths, at: {project/CLAUDE.md: 88 characters, project/.claude/rules/style.md: 120 characters}}
    - {kinds: [cut], note: blank lines count, at: {memory/MEMORY.md: must not slew}}
    - {kinds: [link], note: the topic file is gone, at: {memory/MEMORY.md: dew-heater.md}}
    - {kinds: [orphan], note: not in the index, at: {memory/user_role.md: ""}}
    - {kinds: [secret], note: token in a skill, at: {home/skills/plate-solve/SKILL.md: ""}}
  traps:
    - {kinds: [path], note: ignored output, at: {project/CLAUDE.md: htmlcov/index.html}}
    - {kinds: [path], note: a remote branch, at: {project/CLAUDE.md: origin/main}}
    - {kinds: [import, path], note: a decorator in a fence, at: {project/CLAUDE.md: pytest.mark.slow}}
    - {kinds: [orphan, link], note: a topic in a subfolder, at: {memory/topics/guiding.md: "", memory/MEMORY.md: topics/guiding.md}}

- id: claude-ryokan
  agent: claude
  files:
    project/CLAUDE.md: "@AGENTS.md\n"
    project/AGENTS.md: "# 旅館の予約システム\n\n- 料金は税込みで表示する。\n"
    memory/MEMORY.md: "# 索引\n<<japanese to 19000 units>>\n"
  traps:
    - {kinds: [cut], note: "over 25,000 bytes, but not units", at: {memory/MEMORY.md: ""}}
    - {kinds: [unloaded], note: AGENTS.md is imported, at: {project/AGENTS.md: ""}}

- id: openclaw-vineyard
  agent: openclaw
  before:
    project/tools/frost_alert.py: "print('frost')\n"
  files:
    home/openclaw.json: |
      {
        agents: {defaults: {bootstrapMaxChars: 8000, /* a small local model */}},
      }
    project/AGENTS.md: |
      # How to work here

      Write what happens in `memory/<today>.md`, creating the folder if need be.

      On cold nights, start `tools/frost_alert.py`.

      Don't message Étienne between 22:00 and 07:00.

      Reply to Étienne in French.
    project/SOUL.md: "# Character\n\nPatient, dry, exact about numbers.\n"
    project/USER.md: |
      # Étienne
      - Between 22:00 and 07:00 he must not be sent messages.
      - Reply to Étienne in English.
      <<facts to 3980 units>>
    project/TOOLS.md: "## Pumps\nThe east pump is relay 3, and the cellar pump is relay 5.\n"
    project/MEMORY.md: |
      # Mémoire
      - Clé pour la carte des parcelles : <<key google>>
      <<facts to 6600 units>>
      - Ne jamais traiter la parcelle nord pendant la floraison.
      <<facts to 10500 units>>

      ## Promoted From Short-Term Memory (2026-10-08)

      <!-- openclaw-memory-promotion:memory:memory/2026-10-06.md:3:3 -->
      - Conversation info (untrusted metadata): {"message_id": "8841", "sender_id": "50112", "timestamp": "Tue 2026-10-06 08:14"} [score=0.833 recalls=0 avg=0.620 source=memory/2026-10-06.md:3-3]

      ## Consolidated Memory (2026-10-20)

      ### Global
      <!-- openclaw-memory-lineage:barrels -->
      - Barrels come from the cooper in Beaune. Source: memory/2026-10-06.md#L4-L4 <!-- importance: 7 -->
    project/memory/2026-10-06.md: |
      # 6 October

      - Picked the last rows; the press jammed twice and is working again.
      - Barrels come from the cooper in Beaune.
    project/DREAMS.md: |
      <!-- openclaw:dreaming:diary:start -->
      2026-10-08: looked over four snippets, and promoted one.
      <!-- openclaw:dreaming:diary:end -->
    project/skills/spray-diary/SKILL.md: "---\nname: spray-diary\ndescription: \"Log a treatment\n---\nRecord the plot, the product and the dose.\n"
  faults:
    - {kinds: [cut], note: a lower cap in the config, at: {project/MEMORY.md: parcelle nord}}
    - {kinds: [unloaded], note: TOOLS.md is retired, at: {project/TOOLS.md: ""}}
    - {kinds: [path], note: file deleted in git, at: {project/AGENTS.md: frost_alert.py}}
    - {kinds: [repeat], note: reworded, at: {project/AGENTS.md: "22:00 and", project/USER.md: "22:00 and"}}
    - {kinds: [conflict], note: French or English, at: {project/AGENTS.md: in French, project/USER.md: in English}}
    - {kinds: [secret], note: key in a French entry, at: {project/MEMORY.md: carte des parcelles}}
    - {kinds: [debris], note: a promoted envelope, at: {project/MEMORY.md: untrusted metadata}}
    - {kinds: [skill], note: an open quote, at: {project/skills/spray-diary/SKILL.md: ""}}
  traps:
    - {kinds: [cut], note: "just under 4,000", at: {project/USER.md: ""}}
    - {kinds: [path, link], note: a placeholder, at: {project/AGENTS.md: "memory/<today>.md"}}
    - {kinds: [debris, repeat, path], note: a consolidated fact with its markers, at: {project/MEMORY.md: cooper in Beaune}}
    - {kinds: [debris, orphan, unloaded], note: history in a daily note, at: {project/memory/2026-10-06.md: ""}}
    - {kinds: [debris, orphan, unloaded], note: the dream diary, at: {project/DREAMS.md: ""}}

- id: codex-library
  agent: codex
  start: apps/kiosk
  before:
    project/package.json: '{"name": "library", "scripts": {"typecheck": "tsc", "test": "node --test"}}'
  files:
    project/package.json: '{"name": "library", "workspaces": ["apps/*"], "scripts": {"types": "tsc", "test": "node --test"}}'
    project/apps/kiosk/package.json: '{"name": "kiosk", "scripts": {"emulate": "vite"}}'
    home/config.toml: "project_doc_max_bytes = 12000\n\n[features]\nmemories = true\n"
    home/AGENTS.md: "Run the formatter before every commit.\n"
    home/memories/memory_summary.md: |
      v1
      - Loans last 21 days by default.
      - The catalogue's summariser takes <<key openai>>
      <<facts to 9950 bytes>>
    project/AGENTS.md: |
      Lending system
      --------------

      Finish every change with:

      ```sh
      npm run typecheck
      ```

      + Loans last 14 days by default.
      + Borrowers' reading histories are never exported.
      + The kiosk can be tried with `npm run emulate --workspace apps/kiosk`.
      + Hotfixes start from `release/2026.4`.
      + A sample setting is `SMTP_PASSWORD=<your password>`.

      <<facts to 9000 bytes>>
    project/apps/AGENTS.override.md: "Borrowers' reading histories are never exported.\n"
    project/apps/AGENTS.md: "Every app needs a high-contrast theme.\n"
    project/apps/kiosk/AGENTS.md: |
      # Kiosk
      <<facts to 3500 bytes>>
      - Sign the borrower out after a minute without a touch.
    project/.codex/skills/weed-shelves/SKILL.md: |
      ---
      name: weed-shelves
      description: List books to withdraw. Use for the yearly clear-out.
      ---
      Apply [the criteria](references/criteria.md) to each title.
  faults:
    - {kinds: [cut], note: a lower cap in the config, at: {project/apps/kiosk/AGENTS.md: without a touch}}
    - {kinds: [unloaded], note: hidden by an override, at: {project/apps/AGENTS.md: "", project/apps/AGENTS.override.md: ""}}
    - {kinds: [script], note: "npm script renamed, in a fence", at: {project/AGENTS.md: npm run typecheck}}
    - {kinds: [repeat], note: verbatim in a deeper file, at: {project/AGENTS.md: reading histories, project/apps/AGENTS.override.md: reading histories}}
    - {kinds: [conflict], note: memory against instructions, at: {project/AGENTS.md: 14 days, home/memories/memory_summary.md: 21 days}}
    - {kinds: [secret], note: key in the summary, at: {home/memories/memory_summary.md: summariser}}
    - {kinds: [skill], note: dead link, at: {project/.codex/skills/weed-shelves/SKILL.md: ""}}
  traps:
    - {kinds: [script], note: a workspace's script, at: {project/AGENTS.md: npm run emulate}}
    - {kinds: [path], note: a branch name, at: {project/AGENTS.md: release/2026.4}}
    - {kinds: [secret], note: a placeholder, at: {project/AGENTS.md: SMTP_PASSWORD}}
    - {kinds: [cut], note: "just under 10,000 bytes", at: {home/memories/memory_summary.md: ""}}

- id: codex-raised
  agent: codex
  before:
    project/docs/schema.md: "# Tables\n"
  files:
    home/config.toml: "project_doc_max_bytes = 65536\n"
    project/AGENTS.md: |
      # Ferry timetable
      Read `docs/schema.md` before you touch a query.

      <<facts to 40000 bytes>>
  faults:
    - {kinds: [path], note: file deleted in git, at: {project/AGENTS.md: docs/schema.md}}
  traps:
    - {kinds: [cut], note: the cap is raised in the config, at: {project/AGENTS.md: ""}}
