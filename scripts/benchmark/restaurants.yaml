# A grammar for DSTC2's restaurant line, written from its training transcripts.
# The benchmark fills the two empty lists from the challenge's ontology.
language: en
intents:
  inform:
    data:
      - sentences:
          - "[<seek>] [a|an] (<price> [<cuisine>]|<cuisine>) [restaurant|place] [<where>]"
          - "[<seek>] [a|an] [<price>] [restaurant|place] (<where> [<serving>]|<serving> [<where>])"
          - "[<seek>] [a|an] [<cuisine>] [restaurant|place] [<where>] in [the] {pricerange} [price range]"
          - "[<seek>] {name}"
      - sentences:
          - "[I|it] (don't|do not|doesn't|does not) (care|matter|mind)"
          - "any [kind|type|thing]"
          - "anything"
        slots: {this: dontcare}
  request:
    data:
      - sentences:
          - "[<ask>] [the|their|its] {detail:slot}"
          - "what {detail:slot} (is it [in]|(do they|does it) serve)"
  reqalts:
    data:
      - sentences:
          - "(how|what) about"
          - "[is there|do you have] (anything|something) else"
          - "[is there|are there|do you have] [any] (another|other) [one|option[s]|restaurant[s]|choice[s]]"
          - "what else"
          - "next [one]"
  confirm:
    data:
      - sentences:
          - "(is (it|that)|does it serve) [a|an] (<price>|<cuisine>|<where>) [restaurant]"
  deny:
    data:
      - sentences: ["(I don't want|not) {food} [food]"]
  affirm:
    data:
      - sentences: ["yes", "yeah", "yea", "right", "correct"]
  negate:
    data:
      - sentences: ["no", "wrong"]
  thankyou:
    data:
      - sentences: ["thank you [very much]", "thanks"]
  bye:
    data:
      - sentences: ["[good] bye", "goodbye"]
  hello:
    data:
      - sentences: ["hello", "hi"]
  repeat:
    data:
      - sentences: ["[can you] repeat [that]", "go back"]
  restart:
    data:
      - sentences: ["start (over|again)"]
expansion_rules:
  seek: "([I'm|I am] looking for|I (want|need|would like) [to find]|I'd like|can I (have|get|find))"
  ask: "(what is|what's|(can|could|may) I (have|get)|can you (give|tell) me|how about|what about)"
  price: "{pricerange} [priced|price [range]]"
  cuisine: "{food} [[type of] food]"
  where: "[in [the]] {area} [part|side|area] [of [the] town]"
  serving: "[that serves|serving|and it should serve|with] <cuisine>"
lists:
  food: {values: []}
  name: {values: []}
  pricerange:
    values: [cheap, expensive, {in: "moderate[ly]", out: moderate}, {in: "any price [range]", out: dontcare}]
  area:
    values: [north, south, east, west, {in: "(centre|center|central)", out: centre},
             {in: "(any (area|part)|anywhere)", out: dontcare}]
  detail:
    values:
      - {in: address, out: addr}
      - {in: "(phone|telephone) [number]", out: phone}
      - {in: "(post code|postcode|postal code)", out: postcode}
      - {in: "(type|kind) of food", out: food}
      - {in: "price [range]", out: pricerange}
      - {in: area, out: area}
