"""What people say near a kiosk or a robot without meaning it. Model-written."""

_LINES = """
did you see the game last night|i think it's going to rain later|hang on my phone is ringing
we should leave before it gets dark|she never answers her messages|put your coat on it's freezing
that was the best film i have seen all year|i can't find my glasses anywhere|how was your weekend
he said he would call back after lunch|the children are already in the car|come here and hold my hand
i have no idea what you mean|it depends on how much it costs|my brother moved there two years ago
they are painting the whole building|do you remember her name|let me think about it for a second
nobody told me the meeting had moved|this is taking much longer than i thought|mind the step
are you coming or not|we walked along the river until the path ended|look at the size of that dog
the soup was cold and the bread was stale|i'll see you on the other side|what did the doctor say
it was nice to meet you|there is nothing we can do about it now|you left your bag on the chair
the old man shook his head and turned away|for a long time nobody spoke|and then it began to snow
he had never been so far from home|she opened the letter and read it twice|of course you may be right
the king sent for his youngest daughter|it is a matter of some importance|but that is another story
the committee will publish its report in the spring|shares fell sharply this morning
and now the weather for the coast|the home side scored twice in the second half|stay tuned for more
add the flour and stir until smooth|i want to go home|can i borrow your pen|give me a minute
can i get a taxi from here|i'd like a word with you|may i have your attention|make me an offer
turn it down a bit|go and ask your mother|where did you put it|when is your birthday|take a seat
how much further is it|what's the matter|tell me about yourself|i need a holiday|bring a friend
move over a little|is there a problem|wait until you hear this|follow the instructions on the box
the bus stop is round the corner|he just would not stop talking|we had to stop for petrol
i know what you did|don't worry about it|see you tomorrow|good luck with the exam|that's so funny
who was that|not again|oh my goodness|are you sure|nice shoes|over there|bless you|i'm tired
one of these days|so anyway|me too|why not|just a moment|have a nice day|it's too late|watch out
"""
CHATTER = tuple(text for line in _LINES.strip().split("\n") for text in line.split("|"))
