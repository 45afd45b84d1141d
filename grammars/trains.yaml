# Train timetables and fares. Try: "when is the next train to York", "how much is a return to Bristol".
language: en
intents:
  timetable:
    data:
      - sentences:
          - "(when|what time) is the {which} train <route> [[on] {date}]"
          - "(when|what time) does the {which} train <route> (leave|depart) [[on] {date}]"
          - "(is there a train|are there any trains|show me [the] trains|trains) <route> [<when>]"
          - "<want> (go|travel) <route> [<when>]"
  fare:
    data:
      - sentences:
          - "how much is (a|an|the) <ticket> <route>"
          - "(what is|what's) the [{class}] fare <route>"
  buyTicket:
    data:
      - sentences:
          - "[<want> buy|I'd like|I need|can I (have|get)] (a|an|one) <ticket> <route> [[on|for] {date}]"
          - "[<want> buy|I'd like|I need|can I (have|get)] {count} [{class}] [{kind}] tickets <route> [[on|for] {date}]"
  journeyTime:
    data:
      - sentences: ["how long (is the (journey|trip)|does it take [to get]) <route>"]
  platform:
    data:
      - sentences:
          - "(which|what) platform (is|for) the [{time}] train to {station:destination}"
          - "(which|what) platform for {station:destination}"
  delay:
    data:
      - sentences: ["is the [{time}] train <route> (on time|delayed|late)"]
  giveStation:
    data:
      - sentences: ["{station}"]
        requires_context: {ask: station}
  giveTime:
    data:
      - sentences: ["[at] {time}"]
        requires_context: {ask: time}
  confirm:
    data:
      - sentences: ["yes", "yeah", "correct", "that's right"]
        requires_context: {ask: confirm}
  deny:
    data:
      - sentences: ["no", "nope", "that's wrong"]
        requires_context: {ask: confirm}
expansion_rules:
  want: "(I'd like to|I would like to|I want to|I need to)"
  route: "([from {station:origin}] to {station:destination}|to {station:destination} from {station:origin})"
  when: "([on] {date} [<hour>]|<hour> [[on] {date}])"
  hour: "((at|around|after) {time:departure}|arriving (by|before) {time:arrival})"
  ticket: "[{class}] ({kind} [ticket]|ticket)"
skip_words: [please, thanks, thank you]
lists:
  station:
    values: [Aberdeen, Bath, Birmingham, Brighton, Bristol, Cambridge, Cardiff, Coventry, Dover, Durham,
             Edinburgh, Exeter, Glasgow, Leeds, Liverpool, London, Manchester, Newcastle, Norwich,
             Nottingham, Oxford, Plymouth, Sheffield, Southampton, York]
  which:
    values: [first, next, last]
  class:
    values: [{in: first class, out: first}, {in: "(standard|second) class", out: standard}]
  kind:
    values: [{in: "(single|one way)", out: single}, {in: "(return|round trip)", out: return}]
  count:
    range: {from: 2, to: 12}
