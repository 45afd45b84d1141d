"""An ordinary Rhasspy app, which knows nothing of rtslu."""

from rhasspyhermes_app import ContinueSession, EndSession, HermesApp

app = HermesApp("Barista")


@app.on_intent("orderDrink")
async def order(intent):
    drink = next(slot.value["value"] for slot in intent.slots if slot.slot_name == "drink")
    return ContinueSession(
        text=f"Anything to eat with the {drink}?", intent_filter=["orderFood"], custom_data=drink
    )


@app.on_intent("orderFood")
async def food(intent):
    return EndSession(f"One {intent.custom_data}, one {intent.slots[0].raw_value}.")


app.run()
