# Horarios y precios de trenes. Pruebe: "a qué hora sale el próximo tren a Sevilla".
# It needs the Whisper engine, or a Spanish CTC model.
language: es
intents:
  timetable:
    data:
      - sentences:
          - "(a qué hora|cuándo) sale el {which} tren <route> [{date}]"
          - "(hay [algún] tren|[qué] trenes [hay]|horarios [de trenes]) <route> [<when>]"
          - "<want> (ir|viajar) <route> [<when>]"
  fare:
    data:
      - sentences:
          - "cuánto (cuesta|vale) (un|el) billete [{kind}] [en {class}] <route>"
  buyTicket:
    data:
      - sentences:
          - "<want> [comprar] (un billete|{count} billetes) [{kind}] [en {class}] <route> [para {date}]"
  journeyTime:
    data:
      - sentences: ["cuánto (dura el viaje|tarda el tren) <route>"]
  platform:
    data:
      - sentences: ["de qué (andén|vía) sale el tren (a|para) {station:destination}"]
  delay:
    data:
      - sentences: ["lleva retraso el tren [de (la|las) {time}] <route>"]
  giveStation:
    data:
      - sentences: ["{station}"]
        requires_context: {ask: station}
  confirm:
    data:
      - sentences: ["sí", "correcto", "eso es"]
        requires_context: {ask: confirm}
  deny:
    data:
      - sentences: ["no"]
        requires_context: {ask: confirm}
expansion_rules:
  want: "(quiero|quisiera|necesito|me gustaría)"
  route: "([(de|desde) {station:origin}] (a|para) {station:destination}|a {station:destination} desde {station:origin})"
  when: "({date} [<hour>]|<hour>)"
  hour: "((a|sobre|después de) (la|las) {time:departure}|para llegar antes de (la|las) {time:arrival})"
skip_words: [por favor, gracias]
lists:
  station:
    values: [Albacete, Alicante, Barcelona, Bilbao, Burgos, Cádiz, Córdoba, Cuenca, Granada, León, Madrid,
             Málaga, Murcia, Oviedo, Pamplona, Salamanca, Santander, Segovia, Sevilla, Tarragona, Toledo,
             Valencia, Valladolid, Vigo, Zaragoza]
  which:
    values: [{in: primer, out: first}, {in: "(próximo|siguiente)", out: next}, {in: último, out: last}]
  class:
    values: [{in: "(primera [clase]|preferente)", out: first}, {in: "(segunda [clase]|turista)", out: standard}]
  kind:
    values: [{in: "(sencillo|de ida)", out: single}, {in: de ida y vuelta, out: return}]
  count:
    range: {from: 2, to: 12}
