# A mobile robot. Try: "go to the kitchen", "move forward two meters", "stop".
language: en
intents:
  stop:
    data:
      - sentences: ["stop [moving|now]", "halt"]
  resume:
    data:
      - sentences: ["(carry|go) on", "continue", "keep going"]
  goTo:
    data:
      - sentences:
          - "[<can_you>] (go|drive|move|head|come) to <place>"
          - "[<can_you>] take me to <place>"
  move:
    data:
      - sentences:
          - "[<can_you>] (move|go|drive) {direction} [[by] {distance} {unit}]"
          - "[<can_you>] (move|go|drive) {distance} {unit} {direction}"
  turn:
    data:
      - sentences:
          - "[<can_you>] (turn|rotate) [to the] {side} [[by] {degrees} degrees]"
          - "[<can_you>] (turn|rotate) {degrees} degrees [to the] {side}"
      - sentences: ["[<can_you>] turn around"]
        slots: {degrees: 180}
  fetch:
    data:
      - sentences:
          - "[<can_you>] (bring|fetch|get) [me] (the|a|my|some) {item} [from the {place:origin}]"
  deliver:
    data:
      - sentences:
          - "[<can_you>] (take|carry|deliver) (the|this) {item} [from the {place:origin}] to <place>"
  follow:
    data:
      - sentences: ["[<can_you>] (follow|come with) me"]
  wait:
    data:
      - sentences: ["[<can_you>] (wait|stay) here [for {duration}]", "[<can_you>] wait for {duration}"]
  setSpeed:
    data:
      - sentences: ["slow down", "(go|drive) slower"]
        slots: {speed: slower}
      - sentences: ["speed up", "(go|drive) faster"]
        slots: {speed: faster}
  dock:
    data:
      - sentences: ["[<can_you>] (go [back]|return) (home|to (the|your) (dock|charger))"]
  askBattery:
    data:
      - sentences: ["(how is|how's|what is|what's) your battery [level]", "battery (level|status)"]
  askLocation:
    data:
      - sentences: ["where are (you|we)"]
  confirm:
    data:
      - sentences: ["yes", "yeah", "correct"]
        requires_context: {ask: confirm}
  deny:
    data:
      - sentences: ["no", "nope"]
        requires_context: {ask: confirm}
expansion_rules:
  can_you: "(can|could|would) you"
  place: "([the] {place}|room {room})"
skip_words: [please, robot, thank you]
lists:
  place:
    values: [kitchen, living room, bedroom, office, lobby, meeting room, warehouse, loading bay, elevator,
             front door, {in: "(lab|laboratory)", out: lab}]
  room:
    range: {from: 1, to: 399}
  direction:
    values: [{in: "(forward[s]|ahead|straight)", out: forward}, {in: "(back|backward[s])", out: backward}]
  side:
    values: [left, right]
  distance:
    range: {from: 1, to: 100}
  unit:
    values:
      - {in: "(meter[s]|metre[s])", out: m}
      - {in: "(centimeter[s]|centimetre[s])", out: cm}
      - {in: "(foot|feet)", out: ft}
  degrees:
    range: {from: 5, to: 360, step: 5}
  item:
    values: [book, bottle, box, charger cable, coffee, keys, laptop, mail, medicine, parcel, tray, water]
rtslu:
  urgent: [stop]
