# A guidance kiosk in a civic centre. Try: "where is the library", "when does the cafe close".
language: en
intents:
  directions:
    data:
      - sentences:
          - "(where is|where's|where are|where can I find) <place>"
          - "(how (do|can) I get to|show me the way to|which way is) <place>"
          - "(I'm|I am) looking for <place>"
          - "I need directions"
  openingHours:
    data:
      - sentences:
          - "(when|what time) (does|do) [the] {place} (open|close) [[on] {date}]"
          - "is [the] {place} open [[on] {date}]"
          - "what are the opening hours [of [the] {place}]"
  aboutExhibit:
    data:
      - sentences: ["tell me about [the] {exhibit} [exhibition]"]
  events:
    data:
      - sentences:
          - "(what's|what is) (on|happening) [[on] {date}]"
          - "are there any events [[on] {date}]"
  transport:
    data:
      - sentences: ["(when is|when's|what time is) the next {vehicle}"]
  weather:
    data:
      - sentences: ["(what's|what is|how is|how's) the weather [like] [[on] {date}]"]
  clock:
    data:
      - sentences: ["what time is it", "(what's|what is) the time"]
  wifi:
    data:
      - sentences: ["(what's|what is) the (wifi|wi fi) password"]
  callStaff:
    data:
      - sentences: ["call (a member of staff|someone)", "can I (talk|speak) to (a person|someone)"]
  help:
    data:
      - sentences: ["what can you do", "what can I (say|ask)", "I need help"]
  repeat:
    data:
      - sentences: ["say that again", "repeat that"]
  givePlace:
    data:
      - sentences: ["[to] [the] {place}"]
        requires_context: {ask: place}
  confirm:
    data:
      - sentences: ["yes", "yeah", "correct", "that's right"]
        requires_context: {ask: confirm}
  deny:
    data:
      - sentences: ["no", "nope", "that's wrong"]
        requires_context: {ask: confirm}
expansion_rules:
  place: "([the [nearest]|a|an] {place}|room {room})"
skip_words: [please, excuse me, thanks, thank you]
lists:
  place:
    values:
      - {in: "(toilet[s]|restroom[s]|bathroom)", out: toilets}
      - {in: "(elevator|lift)", out: elevator}
      - {in: "(cafe|coffee shop)", out: cafe}
      - {in: "(cash machine|ATM)", out: cash machine}
      - {in: "(car park|parking lot)", out: car park}
      - {in: "(lost and found|lost property)", out: lost property}
      - {in: "(information desk|reception)", out: information desk}
      - bus stop
      - concert hall
      - exit
      - gallery
      - gift shop
      - library
      - playground
      - swimming pool
      - ticket office
  room:
    range: {from: 101, to: 450}
  exhibit:  # Replace it while running, through set/list/exhibit.
    values: [Ancient Egypt, Deep Sea Life, Dinosaurs, Modern Sculpture, Space Travel]
  vehicle:
    values: [bus, train, tram]
