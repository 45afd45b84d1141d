# A car rental desk. Try: "I'd like to rent a minivan at the airport from June ninth to June twelfth".
language: en
intents:
  reserve:
    data:
      - sentences:
          - "<want> (rent|book|reserve|hire) <car> ([<where>];[<when>])"
          - "(I need|I'd like|I want|book|reserve) <car> ([<where>];[<when>])"
  setPickup:
    data:
      - sentences:
          - "[I'll|<want>] (pick (it|the car) up|collect (it|the car)) <appointment>"
  setReturn:
    data:
      - sentences:
          - "[I'll|<want>] (return (it|the car)|drop (it|the car) off|bring it back) <appointment>"
  addExtra:
    data:
      - sentences: ["(add|include|I need|I'd like) [a|an] {extra}"]
  removeExtra:
    data:
      - sentences: ["(remove|take off|I don't need) (the|a|an) {extra}"]
  askPrice:
    data:
      - sentences:
          - "how much is (a|an|the) {car} [for {days} day[s]|per day]"
          - "(what is|what's) the (price|total)"
  findBooking:
    data:
      - sentences: ["my (booking|reservation) number is {digits:booking}"]
  cancelBooking:
    data:
      - sentences: ["[<want>] cancel (my|the) (booking|reservation) [number {digits:booking}]"]
  giveName:
    data:
      - sentences: ["my name is {name}"]
      - sentences: ["[it's|that's] {letters:name}"]
        requires_context: {ask: spelling}
  agent:
    data:
      - sentences: ["[<want>] (talk|speak) to (a person|an agent|someone)"]
  giveDate:
    data:
      - sentences: ["[on] {date}"]
        requires_context: {ask: date}
  givePhone:
    data:
      - sentences: ["[it's|my number is] {digits:phone}"]
        requires_context: {ask: phone}
  confirm:
    data:
      - sentences: ["yes", "yeah", "correct", "that's right"]
        requires_context: {ask: confirm}
  deny:
    data:
      - sentences: ["no", "nope", "that's wrong"]
        requires_context: {ask: confirm}
expansion_rules:
  want: "(I'd like to|I would like to|I want to|I need to|can I|could I)"
  car: "(a|an) [{transmission}] ({car}|car)"
  where: "(at|from) [the] {branch}"
  when: "(from {date:pickup} (to|until) {date:return}|[on|for] {date:pickup} [for {days} day[s]]|for {days} day[s])"
  appointment: "([on] {date} [at {time}] [at [the] {branch}]|at {time}|at [the] {branch} [[on] {date}])"
skip_words: [please, thanks, thank you]
lists:
  car:
    values:
      - {in: "(compact [car]|small car)", out: compact}
      - {in: "economy car", out: economy}
      - {in: "electric car", out: electric}
      - {in: "(station wagon|estate car)", out: wagon}
      - convertible
      - minivan
      - pickup truck
      - sedan
      - SUV
  transmission:
    values: [automatic, manual]
  branch:
    values: [airport, central station, city center, harbor, north depot, convention center]
  extra:
    values: [child seat, booster seat, GPS, roof rack, second driver, snow chains, full insurance]
  days:
    range: {from: 1, to: 60}
  name:
    wildcard: true
