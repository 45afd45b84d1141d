"""Stand-ins for free-text slots in sample sentences."""

SAMPLE_TEXTS = (
    "alex", "maria lopez", "sam", "doctor patel", "lunch is ready", "the meeting has moved", "blue umbrella",
    "see you at the entrance", "we are running late", "a black leather wallet", "happy birthday", "keys",
    "call the office", "the delivery has arrived", "yellow submarine", "my reading glasses", "jordan",
)  # fmt: skip
