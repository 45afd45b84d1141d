# A coffee kiosk. Try: "can I get a large latte with soy milk", "how much is a flat white".
language: en
intents:
  orderDrink:
    data:
      - sentences:
          - "[<want>] <one> ([{size}];[{temperature}];[{shots}]) {drink} [with <extras>] [{service}]"
          - "[<want>] {count} ([{size}];[{temperature}]) {drinks:drink} [with <extras>] [{service}]"
  orderFood:
    data:
      - sentences:
          - "[<want>] <one> {food} [{service}]"
  askPrice:
    data:
      - sentences:
          - "how much is [a|an|the] ([{size}] {drink}|{food})"
          - "(how much|what) does [a|an|the] ([{size}] {drink}|{food}) cost"
  showMenu:
    data:
      - sentences:
          - "(show [me]|can I see) the menu"
          - "(what's|what is) on the menu"
          - "what do you have"
  pay:
    data:
      - sentences:
          - "(I'd like to|I want to|can I) pay [(by|with|in) {payment}]"
          - "(that's|that is|that will be) (all|everything)"
  cancelOrder:
    data:
      - sentences:
          - "cancel (my|the|that) order"
          - "start (over|again)"
  # Answers are heard only while the dialogue manager has asked their question.
  giveSize:
    data:
      - sentences: ["[a] {size} [one]"]
        requires_context: {ask: size}
  confirm:
    data:
      - sentences: ["yes", "yeah", "correct", "that's right"]
        requires_context: {ask: confirm}
  deny:
    data:
      - sentences: ["no", "nope", "that's wrong"]
        requires_context: {ask: confirm}
expansion_rules:
  want: "((can|could|may) I (get|have)|I'd like|I would like|I want|I'll (have|take)|(give|get|make) me)"
  one: "(a|an|one)"
  extras: "({milk} [and {sweetener}]|{sweetener} [and {milk}])"
skip_words: [please, thanks, thank you]
lists:
  size:
    values: [small, medium, large, {in: regular, out: medium}]
  temperature:
    values: [hot, iced, extra hot]
  shots:
    values: [{in: single shot, out: 1}, {in: "double [shot]", out: 2}, {in: "triple [shot]", out: 3}]
  count:
    range: {from: 2, to: 9}
  drink:
    values: [americano, cappuccino, chai latte, coffee, cortado, espresso, flat white, green tea,
             hot chocolate, latte, macchiato, mocha, tea]
  drinks:
    values:
      - {in: americanos, out: americano}
      - {in: cappuccinos, out: cappuccino}
      - {in: coffees, out: coffee}
      - {in: espressos, out: espresso}
      - {in: flat whites, out: flat white}
      - {in: hot chocolates, out: hot chocolate}
      - {in: lattes, out: latte}
      - {in: mochas, out: mocha}
      - {in: teas, out: tea}
  milk:
    values: [milk, whole milk, skim milk, oat milk, soy milk, almond milk, cream]
  sweetener:
    values: [sugar, brown sugar, honey, sweetener, vanilla syrup, caramel syrup]
  food:
    values: [bagel, blueberry muffin, brownie, cinnamon roll, cookie, croissant, sandwich]
  service:
    values: [{in: "(to go|to take away)", out: takeaway}, {in: "(for here|to drink in)", out: here}]
  payment:
    values: [{in: "[credit] card", out: card}, cash, phone]
