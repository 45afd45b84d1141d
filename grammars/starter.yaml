# Your domain. `rtslu check` validates it, `rtslu parse` tries a sentence, `rtslu listen` runs it.
# (a|b) is a choice, [a] is optional, {list} fills a slot and <rule> is an expansion rule.
language: en
intents:
  switchLight:
    data:
      - sentences:
          - "<turn> {state} the [{room}] light[s]"
          - "<turn> the [{room}] light[s] {state}"
  setTimer:
    data:
      - sentences:
          - "(set|start) a timer for {duration}"  # `duration` is a built-in list.
expansion_rules:
  turn: "(turn|switch)"
skip_words: [please]
lists:
  state:
    values: ["on", "off"]
  room:
    values:
      - kitchen
      - bedroom
      - {in: "(living room|lounge)", out: living room}
