# Invented set-ups with planted faults and traps, model-labelled. The format is in agents_cases.py.

- id: claude-shop
  agent: claude
  before:
    project/package.json: '{"name": "shop", "scripts": {"dev": "vite", "test": "vitest", "test:e2e": "playwright test"}}'
    project/src/lib/pricing.ts: "export const vat = 0.2;\n"
  files:
    project/package.json: '{"name": "shop", "scripts": {"dev": "vite", "test": "vitest", "build": "vite build"}}'
    project/.gitignore: "dist/\nCLAUDE.local.md\n"
    project/src/cart/totals.ts: "export function total(lines) { return lines.length; }\n"
    project/docs/style.md: |
      # Style
      - Components are named after what the shopper sees.
    project/CLAUDE.md: |
      # Shop front

      Storefront for the garden centre. Style: @docs/style.md

      Release steps: @docs/release-checklist.md

      ## Commands
      - `npm run dev` starts the site on port 5173
      - Before opening a PR, run `npm run test:e2e`
      - `npm run build` writes the bundle to `dist/assets/index.js`

      ## Conventions
      * Prices are computed in `src/lib/pricing.ts`; change them only there.
      * Never commit directly to main; open a pull request instead.
      * Money is stored as integer cents, never as floats.
      * Indent TypeScript files with tabs.
      * Name branches like `feature/gift-cards`.
      * Import shared types from `@shop/types`, and send outage reports to oncall@garden.example.
    project/.claude/rules/money.md: |
      # Money
      - Money is stored as integer cents, never as floats.
      - Round VAT per line, half up.
    project/CLAUDE.local.md: |
      my own notes

      - Indent TypeScript files with two spaces, not tabs.
      - for the sandbox checkout I use <<key stripe>>
    project/AGENTS.md: |
      # For agents
      - Product photos must have alt text in Welsh and English.
    home/CLAUDE.md: |
      # Me
      - British spelling, please.
      - Don't commit straight to main, always open a pull request.
    project/.claude/skills/restock/SKILL.md: |
      ---
      name: restock
      description: [Order stock when a shelf runs low
      ---
      Compare the shelf count with the reorder level, then draft the order.
    project/.claude/skills/seasonal-banner/SKILL.md: |
      ---
      name: seasonal-banner
      description: Swap the home page banner. Use when a season or a sale starts.
      allowed-tools: Read, Edit
      ---
      Pick a picture in the sizes of [the size table](references/sizes.md), and save it
      as `banners/<season>.webp`.
    project/.claude/skills/seasonal-banner/references/sizes.md: "Wide screens take 1600 by 400.\n"
  faults:
    - {kinds: [import], note: the import's target is missing, at: {project/CLAUDE.md: release-checklist.md}}
    - {kinds: [script], note: npm script removed, at: {project/CLAUDE.md: "test:e2e"}}
    - {kinds: [path], note: file deleted in git, at: {project/CLAUDE.md: src/lib/pricing.ts}}
    - {kinds: [repeat], note: verbatim in a rule file, at: {project/CLAUDE.md: integer cents, project/.claude/rules/money.md: integer cents}}
    - {kinds: [repeat], note: reworded in the global file, at: {project/CLAUDE.md: directly to main, home/CLAUDE.md: straight to main}}
    - {kinds: [conflict], note: tabs or spaces, at: {project/CLAUDE.md: with tabs, project/CLAUDE.local.md: two spaces}}
    - {kinds: [secret], note: key in the local file, at: {project/CLAUDE.local.md: sandbox checkout}}
    - {kinds: [unloaded], note: AGENTS.md beside CLAUDE.md, at: {project/AGENTS.md: ""}}
    - {kinds: [skill], note: invalid YAML, at: {project/.claude/skills/restock/SKILL.md: ""}}
  traps:
    - {kinds: [path], note: ignored build output, at: {project/CLAUDE.md: dist/assets/index.js}}
    - {kinds: [path], note: a branch name, at: {project/CLAUDE.md: feature/gift-cards}}
    - {kinds: [import, path], note: "@ in a code span and an address", at: {project/CLAUDE.md: "@shop/types"}}
    - {kinds: [skill, path, link], note: a sound skill with a placeholder, at: {project/.claude/skills/seasonal-banner/SKILL.md: ""}}

- id: claude-long-index
  agent: claude
  files:
    project/CLAUDE.md: "# Clinic rota\n\nA Django app that plans shifts for three surgeries.\n"
    memory/MEMORY.md: |
      # Memory index

      - [Night shifts](night_shifts.md) — nobody works two nights in a row
      - [Locum rates](locum_rates.md) — what agencies charge per hour
      - [Outage in May](outage_may.md) — why the SMS reminders stopped
      - [SMS provider](sms.md) — how reminders are sent

      ## Everything else
      <<index to 204 lines>>
      - [Patient data](patient_data.md) — never paste patient names into a ticket
    memory/night_shifts.md: |
      ---
      name: night-shifts
      description: Nobody works two nights in a row
      type: feedback
      ---
      Nobody works two nights in a row.

      **Why:** the practice agreed it with the union. See also [[bank-holidays]].
    memory/outage_may.md: |
      ---
      name: outage-may
      description: Why the SMS reminders stopped
      metadata:
        node_type: memory
        type: project
      ---
      On 2026-05-12 the reminders stopped because the sender ID expired.

      On 2026-05-13, renewed it and deleted `rota/legacy_sms.py`.
    memory/sms.md: |
      ---
      name: sms
      description: How reminders are sent
      type: reference
      ---
      Reminders go out at 17:00. Failures are posted with the bot token <<key slack>>
    memory/patient_data.md: "---\nname: patient-data\ndescription: Privacy in tickets\ntype: feedback\n---\nUse the record number in place of a name.\n"
    memory/feedback_migrations.md: "---\nname: migrations\ndescription: How to migrate\ntype: feedback\n---\nTake a dump before any migration that drops a column.\n"
    home/skills/print-rota/SKILL.md: |
      ---
      name: print-rota
      description: Print next week's rota. Use when reception asks for a paper copy.
      ---
      Lay the page out as in [the template](references/layout.md), then export it as a PDF.
  faults:
    - {kinds: [cut], note: past line 200, at: {memory/MEMORY.md: never paste patient names}}
    - {kinds: [link], note: the topic file is gone, at: {memory/MEMORY.md: locum_rates.md}}
    - {kinds: [orphan], note: not in the index, at: {memory/feedback_migrations.md: ""}}
    - {kinds: [secret], note: token in a topic file, at: {memory/sms.md: ""}}
    - {kinds: [skill], note: dead link in a global skill, at: {home/skills/print-rota/SKILL.md: ""}}
  traps:
    - {kinds: [link, path], note: "a dangling [[name]]", at: {memory/night_shifts.md: ""}}
    - {kinds: [repeat], note: an index line sums up its topic, at: {memory/MEMORY.md: two nights in a row}}
    - {kinds: [debris, path], note: history in a topic file, at: {memory/outage_may.md: ""}}

- id: claude-wide-index
  agent: claude
  windows: [project/CLAUDE.md]
  files:
    project/CLAUDE.md: |
      Courier portal
      ==============

      1. Use pnpm as the package manager.
      2. Tracking numbers are upper case.
    project/.claude/rules/setup.md: "Use yarn as the package manager.\n"
    memory/MEMORY.md: |
      - Tool output: {"exit_code": 0, "stdout": "", "duration_ms": 412}
      <<emoji to 25100 units>>
      - [Customs](customs.md) — parcels to Norway always need a commercial invoice, whatever they are worth
    memory/customs.md: "---\nname: customs\ndescription: Paperwork abroad\ntype: project\n---\nThe form has three copies.\n"
  faults:
    - {kinds: [cut], note: "over 25,000 units, under as many characters", at: {memory/MEMORY.md: parcels to Norway}}
    - {kinds: [conflict], note: pnpm or yarn, at: {project/CLAUDE.md: Use pnpm, project/.claude/rules/setup.md: Use yarn}}
    - {kinds: [debris], note: a tool's result, at: {memory/MEMORY.md: exit_code}}

- id: claude-sound
  agent: claude
  links: {project/CLAUDE.md: AGENTS.md}
  files:
    project/AGENTS.md: |
      # Ticketing monorepo
      - Each package has its own notes.
      - Seat maps are drawn from the stage outwards.
    project/web/CLAUDE.md: "- Use Vitest for the tests in this package.\n"
    project/api/CLAUDE.md: "- Use Jest for the tests in this package.\n"
    memory/MEMORY.md: |
      <!--
      Kept by hand.

      One line a topic.
      Newest at the end.

      Sorted twice a year.
      -->
      <<index to 204 lines>>
  traps:
    - {kinds: [cut], note: "204 lines, 8 of them a comment", at: {memory/MEMORY.md: ""}}
    - {kinds: [repeat, unloaded], note: CLAUDE.md is a link to AGENTS.md, at: {project/AGENTS.md: "", project/CLAUDE.md: ""}}
    - {kinds: [conflict], note: sibling packages, at: {project/web/CLAUDE.md: "", project/api/CLAUDE.md: ""}}

- id: openclaw-household
  agent: openclaw
  files:
    home/openclaw.json: "{\n  // set up by the wizard\n  gateway: {port: 18789},\n}\n"
    project/AGENTS.md: |
      # AGENTS.md - Your Workspace

      You live in this folder.

      ## At the start
      1. Read `SOUL.md` for who you are, and `USER.md` for whom you help.
      2. Read `memory/YYYY-MM-DD.md` for today and yesterday.
      3. If `BOOTSTRAP.md` exists, follow it and then delete it.

      ## Safety
      - Ask before sending any e-mail on Marta's behalf.
      - Never share the home address in a group chat.
      - Keys come from the environment, as in `api_key: ${WEATHER_API_KEY}`.
    project/SOUL.md: |
      # SOUL.md

      Be warm, and get to the point.

      Never share the home address in a group chat.

      Always use emoji in replies.
    project/IDENTITY.md: "# IDENTITY.md\n\n- **Name:** Pip\n- **Creature:** a tidy crab\n"
    project/USER.md: |
      # USER.md

      - **Name:** Marta
      - **Timezone:** Europe/Lisbon

      <!-- observed: 2026-09-02 | status: active -->
      - Prefer metric units in recipes.

      ## Habits
      - Never use emoji in replies.

      ## Her work
      <<facts to 3350 units>>
      - Her son is allergic to sesame; check every recipe for it.
      <<facts to 5400 units>>
    project/TOOLS.md: "# TOOLS.md\n\n- The kitchen speaker is called Forno.\n- The porch camera is upside down.\n"
    project/MEMORY.md: |
      # MEMORY.md

      ## House
      - Get Marta's approval before you send an e-mail on her behalf.
      - The family bot signs in with <<key telegram>>
      - Bins go out on Tuesday evening.

      ## Promoted From Short-Term Memory (2026-11-04)

      <!-- openclaw-memory-promotion:memory:memory/2026-11-02.md:3:3 -->
      - The boiler's service contract is with Calorlis. [score=0.912 recalls=6 avg=0.801 source=memory/2026-11-02.md:3-3]
      <!-- openclaw-memory-promotion:memory:memory/2026-11-02.md:4:4 -->
      - 14:02 restarted the gateway, ran the heartbeat again, got HEARTBEAT_OK [score=0.804 recalls=0 avg=0.620 source=memory/2026-11-02.md:4-4]
      <!-- openclaw-memory-promotion:memory:memory/2026-11-03.md:3:5 -->
      - Candidate: Reflections: Theme: `assistant` kept surfacing across 212 memories.; confidence: 1.00; status: staged [score=0.811 recalls=0 avg=0.620 source=memory/2026-11-03.md:3-5]
    project/memory/2026-11-02.md: |
      # 2026-11-02

      - The boiler's service contract is with Calorlis.
      - 14:02 restarted the gateway, ran the heartbeat again, got HEARTBEAT_OK
    project/memory/2026-11-03.md: |
      # 2026-11-03

      - Booked the dentist, and moved piano to Thursday.
      - Yesterday the printer was broken; fixed it this morning.
      - Marta was pleased with the soup.
    project/skills/shopping-list/SKILL.md: "# Shopping list\n\nAdd what is missing to the shared list, by aisle.\n"
  faults:
    - {kinds: [cut], note: "the middle of USER.md, at 4,000", at: {project/USER.md: allergic to sesame}}
    - {kinds: [unloaded], note: TOOLS.md is retired, at: {project/TOOLS.md: ""}}
    - {kinds: [repeat], note: verbatim, at: {project/AGENTS.md: home address, project/SOUL.md: home address}}
    - {kinds: [repeat], note: reworded, at: {project/AGENTS.md: Ask before sending, project/MEMORY.md: approval before you send}}
    - {kinds: [conflict], note: always or never emoji, at: {project/SOUL.md: Always use emoji, project/USER.md: Never use emoji}}
    - {kinds: [secret], note: a bot's token, at: {project/MEMORY.md: family bot}}
    - {kinds: [debris], note: a promoted log line, at: {project/MEMORY.md: restarted the gateway}}
    - {kinds: [debris], note: promoted dreaming output, at: {project/MEMORY.md: kept surfacing}}
    - {kinds: [skill], note: no front matter, at: {project/skills/shopping-list/SKILL.md: ""}}
  traps:
    - {kinds: [path, link], note: a date's placeholder, at: {project/AGENTS.md: YYYY-MM-DD.md}}
    - {kinds: [path, link], note: boilerplate about a file that is meant to go, at: {project/AGENTS.md: BOOTSTRAP.md}}
    - {kinds: [secret], note: a variable's name, at: {project/AGENTS.md: WEATHER_API_KEY}}
    - {kinds: [debris], note: a dated marker above a directive, at: {project/USER.md: metric units}}
    - {kinds: [debris, repeat], note: a lasting fact with its marker and source, at: {project/MEMORY.md: Calorlis}}
    - {kinds: [debris, orphan, unloaded], note: history in a daily note, at: {project/memory/2026-11-03.md: ""}}

- id: openclaw-studio
  agent: openclaw
  before:
    project/package.json: '{"name": "studio", "scripts": {"digest": "node digest.js", "backup": "node backup.js"}}'
    project/scripts/sync-calendar.sh: "#!/bin/sh\necho sync\n"
  files:
    project/package.json: '{"name": "studio", "scripts": {"backup": "node backup.js"}}'
    project/backup.js: "console.log('saved');\n"
    project/AGENTS.md: |
      # Studio assistant

      - Every morning, run `npm run digest` and post the result.
      - Refresh the calendar with `scripts/sync-calendar.sh` before you answer about dates.
      - Send the weekly summary on Monday at 09:00.
    project/HEARTBEAT.md: "- Check whether the kiln has cooled below 80 degrees.\n"
    project/SOUL.md: |
      # Soul
      <<facts to 19950 units>>
    project/MEMORY.md: |
      # Long-term memory

      - Send the weekly summary on Friday at 17:00.
      - Glaze recipes: [notebook](memory/glazes.md)
      <<facts to 16500 units>>
      - Never quote a price for a commission without asking Ines.
      <<facts to 24000 units>>
    project/memory/2026-10-19.md: "# 2026-10-19\n\n- Ines pasted her token for the site's repository: <<key github>>\n"
    project/skills/firing-log/SKILL.md: |
      ---
      name: firing-log
      description: Record a kiln firing. Use when a firing ends.
      metadata: {"openclaw": {"emoji": "🔥", "requires": {"bins": ["sh"]}}}
      ---
      Note the cone, the peak temperature and the hours.
  faults:
    - {kinds: [cut], note: "the middle of MEMORY.md, at 20,000", at: {project/MEMORY.md: price for a commission}}
    - {kinds: [unloaded], note: HEARTBEAT.md is retired, at: {project/HEARTBEAT.md: ""}}
    - {kinds: [script], note: npm script removed, at: {project/AGENTS.md: npm run digest}}
    - {kinds: [path], note: file deleted in git, at: {project/AGENTS.md: sync-calendar.sh}}
    - {kinds: [conflict], note: Monday or Friday, at: {project/AGENTS.md: on Monday, project/MEMORY.md: on Friday}}
    - {kinds: [link], note: the note is gone, at: {project/MEMORY.md: glazes.md}}
    - {kinds: [secret], note: token in a daily note, at: {project/memory/2026-10-19.md: ""}}
  traps:
    - {kinds: [cut], note: "just under 20,000", at: {project/SOUL.md: ""}}
    - {kinds: [skill], note: OpenClaw's own metadata, at: {project/skills/firing-log/SKILL.md: ""}}

- id: openclaw-crowded
  agent: openclaw
  files:
    project/AGENTS.md: "# Office\n<<facts to 19500 units>>\n"
    project/SOUL.md: "# Душа\n<<russian to 19000 units>>\n"
    project/IDENTITY.md: "# Who I am\n<<facts to 15000 units>>\n"
    project/USER.md: "# Oleg\n<<facts to 3500 units>>\n"
    project/MEMORY.md: |
      # Memory
      <<facts to 5000 units>>
      - Payments above 2,000 euros need a second signature.
      <<facts to 9000 units>>
  faults:
    - {kinds: [cut], note: "each file fits, but not in 60,000 together", at: {project/MEMORY.md: second signature}}
  traps:
    - {kinds: [cut], note: "over 20,000 bytes, but not units", at: {project/SOUL.md: ""}}
    - {kinds: [cut], note: "19,500 units, loaded first", at: {project/AGENTS.md: ""}}

- id: codex-freight
  agent: codex
  before:
    project/Makefile: "test:\n\tgo test ./...\nproto:\n\tbuf generate\n"
    project/internal/auth/session.go: "package auth\n"
  files:
    project/Makefile: ".PHONY: test lint\ntest:\n\tgo test ./...\nlint vet:\n\tgo vet ./...\n"
    project/go.mod: "module freight.example/app\n"
    project/internal/rates/table.go: "package rates\n"
    home/config.toml: "model = \"gpt-5.5\"\n"
    home/AGENTS.md: |
      ## Working with me
      - Do not add a dependency without asking first.
      - Write commit subjects in the imperative mood.
      - Always squash commits when merging.
      - For private modules: export GITHUB_TOKEN=<<key github>>
    project/AGENTS.md: |
      # Repository guidelines

      ## Build
      - Regenerate the stubs with `make proto` after changing a message.
      - `make vet` must be clean.
      - Please make sure that new handlers have a test.

      ## Layout
      - Login handling lives in `internal/auth/session.go`.
      - Tariffs are in `rates/table.go`, inside the internal tree.
      - A new carrier gets `internal/carriers/<name>/client.go`.
      - There is no `config/local.yaml`; settings come from the environment.

      ## Pull requests
      - Write commit subjects in the imperative mood.
      - Ask first before you add any new dependency.
      - Never squash commits when merging.
    project/billing/AGENTS.override.md: ""
    project/billing/AGENTS.md: "# Billing\n- An issued invoice is never edited; write a credit note.\n"
    project/mobile/AGENTS.md: "- Use npm in this folder.\n- Screenshots go in the pull request.\n"
    project/portal/AGENTS.md: "- Use pnpm in this folder.\n- Screenshots go in the pull request.\n"
    project/.agents/skills/add-carrier/SKILL.md: "---\nname: add-carrier\n---\nCopy the nearest carrier, and change its tariff code.\n"
  faults:
    - {kinds: [script], note: make target removed, at: {project/AGENTS.md: make proto}}
    - {kinds: [path], note: file deleted in git, at: {project/AGENTS.md: internal/auth/session.go}}
    - {kinds: [repeat], note: verbatim in the global file, at: {project/AGENTS.md: imperative mood, home/AGENTS.md: imperative mood}}
    - {kinds: [repeat], note: reworded in the global file, at: {project/AGENTS.md: any new dependency, home/AGENTS.md: add a dependency}}
    - {kinds: [conflict], note: always or never squash, at: {project/AGENTS.md: Never squash, home/AGENTS.md: Always squash}}
    - {kinds: [secret], note: token in the global file, at: {home/AGENTS.md: private modules}}
    - {kinds: [unloaded], note: hidden by an empty override, at: {project/billing/AGENTS.md: "", project/billing/AGENTS.override.md: ""}}
    - {kinds: [skill], note: no description, at: {project/.agents/skills/add-carrier/SKILL.md: ""}}
  traps:
    - {kinds: [script], note: the second target of a rule, at: {project/AGENTS.md: make vet}}
    - {kinds: [script], note: make as a verb, at: {project/AGENTS.md: make sure}}
    - {kinds: [path], note: a path that resolves deeper, at: {project/AGENTS.md: rates/table.go}}
    - {kinds: [path], note: a placeholder, at: {project/AGENTS.md: internal/carriers}}
    - {kinds: [path], note: said to be absent, at: {project/AGENTS.md: config/local.yaml}}
    - {kinds: [conflict, repeat], note: siblings never load together, at: {project/mobile/AGENTS.md: "", project/portal/AGENTS.md: ""}}

- id: codex-warehouse
  agent: codex
  files:
    home/config.toml: "[features]\nmemories = true\n"
    home/AGENTS.override.md: "- For this week, explain each command before you run it.\n"
    home/AGENTS.md: "- Answer in Russian, but write code comments in English.\n"
    project/AGENTS.md: |
      # Склад
      <<russian to 33200 bytes>>
      - Никогда не запускай миграции на боевой базе без резервной копии.
    home/memories/memory_summary.md: |
      v1

      ## User profile
      - Runs the stock system of a wholesaler.
      - Chunk ID: 4f1c2a Wall time: 0.0412 seconds Process exited with code 0
      <<facts to 6200 bytes>>
      - Stock counts must be frozen before the nightly export.
      <<facts to 13000 bytes>>
    home/memories/MEMORY.md: |
      # Task Group: label printing
      scope: the label service
      applies_to: the warehouse checkout

      - On 2026-08-03 the printer queue stalled, and a restart cleared it.

      # Task Group: photo upload
      scope: product photos
      applies_to: the warehouse checkout

      - The upload worked with access key <<key aws>>
    home/skills/stocktake/SKILL.md: |
      ---
      name: stocktake
      description: Reconcile a stock count. Use after a physical count.
      ---
      Follow [the variance rules](references/variance.md) for any gap.
  faults:
    - {kinds: [cut], note: "past 32,768 bytes, in far fewer characters", at: {project/AGENTS.md: без резервной копии}}
    - {kinds: [cut], note: the middle of the summary, at: {home/memories/memory_summary.md: must be frozen}}
    - {kinds: [unloaded], note: hidden by the global override, at: {home/AGENTS.md: "", home/AGENTS.override.md: ""}}
    - {kinds: [debris], note: a tool's output, at: {home/memories/memory_summary.md: Wall time}}
    - {kinds: [secret], note: key in searched memory, at: {home/memories/MEMORY.md: ""}}
    - {kinds: [skill], note: dead link, at: {home/skills/stocktake/SKILL.md: ""}}
  traps:
    - {kinds: [debris, unloaded], note: history in searched memory, at: {home/memories/MEMORY.md: ""}}

- id: codex-nested
  agent: codex
  start: services/pay
  before:
    project/package.json: '{"name": "bank", "scripts": {"lint": "eslint .", "db:seed": "node seed.js"}}'
  files:
    project/package.json: '{"name": "bank", "scripts": {"lint": "eslint ."}}'
    project/AGENTS.md: |
      # Platform
      - Fill a fresh database with `pnpm run db:seed`.
      - Use Jest for all tests.
      <<facts to 24000 bytes>>
    project/services/AGENTS.md: |
      # Services
      - Use Vitest for all tests.
      <<facts to 5000 bytes>>
    project/services/pay/AGENTS.md: |
      # Payments
      <<facts to 4400 bytes>>
      - Never log a full card number.
  faults:
    - {kinds: [cut], note: three files share one budget, at: {project/services/pay/AGENTS.md: full card number}}
    - {kinds: [script], note: pnpm script removed, at: {project/AGENTS.md: "db:seed"}}
    - {kinds: [conflict], note: Jest or Vitest for all tests, at: {project/AGENTS.md: Use Jest, project/services/AGENTS.md: Use Vitest}}
  traps:
    - {kinds: [cut], note: the outer file loads whole, at: {project/AGENTS.md: ""}}

- id: codex-sound
  agent: codex
  files:
    home/AGENTS.md: "# Everywhere\n<<facts to 3000 bytes>>\n"
    project/AGENTS.md: "# Atlas\n<<facts to 32700 bytes>>\n"
    project/.agents/skills/redraw-map/SKILL.md: |
      ---
      name: redraw-map
      description: >-
        Redraw a map tile. Use when a border
        or a place name changes.
      ---
      Render the tile at each zoom level, and compare it with the last one.
  traps:
    - {kinds: [cut], note: "just under 32,768; the global file is outside the cap", at: {project/AGENTS.md: "", home/AGENTS.md: ""}}
    - {kinds: [skill], note: a folded description, at: {project/.agents/skills/redraw-map/SKILL.md: ""}}
