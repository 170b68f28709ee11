name: memtend
kind: standalone
description: Records, gates and recalls changes to memory and skills.
provides_hooks: [pre_llm_call, on_session_end, pre_gateway_dispatch]
