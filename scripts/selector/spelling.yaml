# Fits the clips of AN4 that have no label, so that training hears real people spell and count.
language: en
intents:
  spell:
    data:
      - sentences: ["{letters}"]
  enter:
    data:
      - sentences: ["enter {digits}", "enter {number}"]
  rubOut:
    data:
      - sentences: ["(erase|rubout|rub out) {letters} {digits}"]
