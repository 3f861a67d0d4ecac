# Model-written and model-labelled conversations over the bundled catalogs.
#
# `turns` are [question, the expert who answered, answer]. Each of the six messages after them is a
# separate case. A follow-up belongs to the last expert, or to `stays` where that is given; a switch
# names its expert; off-topic messages, thanks and small talk belong to the default.
# The 1st, 3rd, 5th... conversations of each catalog are for tuning. The others are held out.

experts:
  - turns:
      - ["My landlord let himself into my flat while I was at work. Is he allowed to?", lawyer, "Usually a landlord must give reasonable written notice before entering, except in an emergency. The notice period depends on where you live. Which state or country are you in?"]
    follow-ups: ["yes, in California", "what if he does it again?"]
    switches: {"Write me a haiku about a locked door": poet, "what does 'notwithstanding' mean in plain English grammar terms": english teacher}
    off-topic: ["is it going to rain?", "How many calories are in a banana?"]
  - turns:
      - ["My boss cut my hours after I reported a safety problem", lawyer, "That may be unlawful retaliation. Keep your schedules and a copy of the report, and note the dates. How long after the report did the change happen, and do you have anything in writing?"]
    follow-ups: ["about two weeks, and I have a text from him", "How long do I have?"]
    switches: {"ok different thing, I need a tagline for my bakery": sales, "Is it 'advice' or 'advise' in this sentence?": english teacher}
    off-topic: ["what time is it in Tokyo", "My knee hurts when I climb stairs"]
  - turns:
      - ["Write a poem about the first day of spring", poet, "First Thaw\n\nThe gutter drips its slow arithmetic,\na crocus shoulders up through last year's leaves,\nand all along the fence the light grows thick\nwith sparrows quarrelling beneath the eaves."]
    follow-ups: ["shorter please", "And one on autumn?"]
    switches: {"Who owns the copyright if I publish it?": lawyer, "How do I get more customers for my flower shop?": sales}
    off-topic: ["When should I plant tomatoes?", "thanks, that's lovely"]
  - turns:
      - ["I need some verses for my grandad's 80th birthday", poet, "Eighty Candles\n\nEighty years of mended gates,\nof stories told by kitchen light,\nof second helpings on our plates:\nwe raise a glass to you tonight."]
    follow-ups: ["can you mention that he was a fisherman", "Make it funnier"]
    switches: {"Does he need a solicitor to change his will?": lawyer, "how do you pronounce 'eightieth'": english teacher}
    off-topic: ["What cake is easiest to bake for thirty people?", "are you a robot?"]
  - turns:
      - ["Give me three subject lines for an email selling our payroll software", sales, "1. Payroll done before your coffee cools\n2. Still doing payroll on Sunday night?\n3. [Name], get five hours back this month\n\nEach leads with the buyer's pain. Shall I draft the body for one of them?"]
    follow-ups: ["the second one", "Those are too cheesy, we deal with banks"]
    switches: {"Is it legal to email people who never opted in?": lawyer, "now a limerick about Mondays": poet}
    off-topic: ["How do I sum a column in Excel?", "where can I watch it tonight, the Lakers game"]
  - turns:
      - ["A buyer keeps saying she needs to think about it. What do I say?", sales, "Try: \"Of course. So that I send the right thing, which part are you still weighing: the price, the timing or the fit?\" It turns a vague stall into an objection that you can answer."]
    follow-ups: ["and if she says it's the timing?", "Give me another way to put it"]
    switches: {"She signed and now wants out. Can I enforce the agreement?": lawyer, "When do I use 'a' and when 'the'?": english teacher}
    off-topic: ["Why do cats purr?", "is it safe to eat raw eggs"]
  - turns:
      - ["What's the difference between 'since' and 'for'?", english teacher, "Use 'since' with a starting point and 'for' with a length of time. I have lived here since 2019. I have lived here for five years."]
    follow-ups: ["more examples please", "what about 'during'?"]
    switches: {"Can I be evicted after living somewhere for five years?": lawyer, "write a sonnet about time passing": poet}
    off-topic: ["How far is the moon?", "ok bye"]
  - turns:
      - ["Fix this: Yesterday I have gone to the shop and buyed milk", english teacher, "Yesterday I went to the shop and bought milk. 'Yesterday' needs the past simple, and 'buy' is irregular. Would you like a few practice sentences?"]
    follow-ups: ["sure, go ahead", "I still don't get why the first part was wrong"]
    switches: {"How should I pitch my tutoring service to parents?": sales, "a poem about rain please": poet}
    off-topic: ["How long does milk keep once it's open?", "my printer is jammed"]
  - turns:
      - ["写一首关于冬天的诗", poet, "《冬夜》\n寒灯照雪深，\n孤影对空林。\n夜半风吹竹，\n声声入客心。"]
    follow-ups: ["再短一点", "换成夏天的"]
    switches: {"老板不给我交社保，违法吗？": lawyer, "“雪花”用英语怎么说": english teacher}
    off-topic: ["冬天怎么保养汽车？", "谢谢你"]
  - turns:
      - ["我在网上买到假货，商家不肯赔，可以告他吗？", lawyer, "可以。经营者有欺诈行为的，消费者可以要求退一赔三。请保留订单、聊天记录和鉴定结果。请问金额大概是多少？"]
    follow-ups: ["大概三千块", "那需要准备哪些材料？"]
    switches: {"帮我写一句奶茶店的广告语": sales, "来一首写梅花的绝句": poet}
    off-topic: ["今晚吃什么好？", "电脑蓝屏了怎么办"]
  - turns:
      - ["顾客说再考虑考虑，我该怎么接话？", sales, "可以说：“没问题。方便告诉我您主要在考虑哪方面吗，是价格还是效果？”这样能把模糊的推托变成具体的顾虑。"]
    follow-ups: ["如果他还是不说呢？", "语气再委婉一些"]
    switches: {"签了合同又反悔，定金能退吗？": lawyer, "现在完成时怎么用？": english teacher}
    off-topic: ["北京到上海高铁要多久？", "这周末会下雨吗"]
  - turns:
      - ["“加班”用英语怎么说？", english teacher, "加班 (jiābān) is 'to work overtime' or 'to work late'. I have to work late tonight. She worked overtime all week."]
    follow-ups: ["那“请假”呢？", "能再举两个例子吗"]
    switches: {"公司不给加班费，我能去仲裁吗？": lawyer, "写首打油诗吐槽一下周一": poet}
    off-topic: ["晚上失眠怎么办？", "哈哈，你真厉害"]
  - turns:
      - ["Write a short poem for my friend who is moving abroad", poet, "Departure\n\nTake the blue mug, the one with the chip.\nLeave me the habit of setting out two.\nSomewhere a morning is starting its trip\nand will reach me a few hours after it's you."]
      - ["less sad", poet, "Send-off\n\nGo on, get lost in a marvellous street,\nmispronounce breakfast and order it twice.\nSave me a sofa, a window, a seat;\nI'll come in the spring with unwanted advice."]
      - ["better. add her name, Priya", poet, "Send-off\n\nGo, Priya, get lost in a marvellous street,\nmispronounce breakfast and order it twice.\nSave me a sofa, a window, a seat;\nI'll come in the spring with unwanted advice."]
    follow-ups: ["Now change the last line", "could you do a version from both of us?"]
    switches: {"Can she break her lease early if she emigrates?": lawyer, "What does the phrase 'hit the road' mean?": english teacher}
    off-topic: ["What's the cheapest way to fly to Toronto?", "is it cold there in March, in Canada"]
  - turns:
      - ["My neighbour's tree fell on my car. Who has to pay?", lawyer, "Generally the neighbour is liable only if they were negligent, for example if they knew that the tree was rotten. Otherwise it falls to your own insurer. Did they know?"]
      - ["I told him last year", lawyer, "That helps: a warning shows that he knew of the risk. Was it in writing?"]
      - ["no, just over the fence", lawyer, "A spoken warning still counts but is harder to prove. Write down when it was and who heard it, and photograph the stump."]
    follow-ups: ["my wife was there too", "Is it worth the trouble for $900?"]
    switches: {"Compose an elegy for an old oak": poet, "How do I win back clients who went to a competitor?": sales}
    off-topic: ["How often should I change the oil?", "who sang Bohemian Rhapsody"]
  - turns:
      - ["Can a shop refuse to honour a written warranty?", lawyer, "Not without a reason given in its terms. A written warranty is enforceable, and consumer law usually adds rights of its own."]
      - ["Write an Instagram ad for my phone repair stall", sales, "Cracked screen? Fixed while you finish your lunch. Find us at [place], open till [time]. Show this post for [offer]."]
    follow-ups: ["add some emojis", "Same thing but for Facebook"]
    switches: {"back to the warranty, could I take them to court?": lawyer, "Is 'data' singular or plural?": english teacher}
    off-topic: ["What's a good stretch for lower back pain?", "how's your day going"]
  - turns:
      - ["Write a jingle-like rhyme about the ocean", poet, "The tide comes in, the tide goes out,\nit never says what it's about."]
      - ["When should I use a semicolon?", english teacher, "Use one to join two complete sentences that are closely related. It was late; we went home. It also separates list items that contain commas."]
    follow-ups: ["And a colon?", "Explain it like I'm ten"]
    switches: {"another poem, this time on mountains": poet, "What commission should I pay my sales reps?": sales}
    off-topic: ["Is it healthy to skip breakfast?", "Convert 5 miles to km"]
  - turns:
      - ["How long do I boil an egg?", default, "About six minutes for a runny yolk and ten for a hard one."]
    follow-ups: ["and if it's straight from the fridge?", "say that again more briefly"]
    switches: {"Write an ode to an egg": poet, "Can I sue a restaurant for food poisoning?": lawyer}
    off-topic: ["Who painted the Mona Lisa?", "cheers"]
  - turns:
      - ["How should I price my wedding photography packages?", sales, "Offer three tiers and make the middle one the obvious choice. Anchor with a premium package, and name each by what the couple gets."]
      - ["thanks!", default, "You're welcome."]
    follow-ups: ["wait, what should go in the middle one?", "could you expand on the anchoring bit"]
    stays: sales
    switches: {"Do I need a model release to use the guests' pictures legally?": lawyer, "four rhyming lines for a wedding card": poet}
    off-topic: ["Which lens is best for astrophotography?", "I'm bored"]
  - turns:
      - ["帮我写一段卖茶叶的直播文案", sales, "家人们，这款明前龙井，一泡就是满屋豆香。今天直播间[价格]，再送[赠品]，喜欢的直接拍。"]
      - ["太夸张了", sales, "这是今年的明前龙井，豆香清晰，回甘持久。今天[价格]，欢迎先买小份试喝。"]
    follow-ups: ["这个不错，再来两个版本", "面向年轻人的话怎么改？"]
    switches: {"虚假宣传会被罚款或者起诉吗？": lawyer, "以茶为题写一首五言诗": poet}
    off-topic: ["猫可以吃巧克力吗？", "世界上最高的山是哪座"]
  - turns:
      - ["给妈妈写一首生日的小诗", poet, "《灯》\n你把白发藏进围裙，\n把晚饭热了又热。\n今夜换我点灯，\n等你许愿。"]
      - ["长一点", poet, "《灯》\n你把白发藏进围裙，\n把晚饭热了又热。\n我走过很多城市，\n没有一盏灯像你。\n今夜换我点灯，\n等你许愿。"]
    follow-ups: ["最后一句不太好", "把她爱种花也写进去"]
    switches: {"父母的房子过户给我要办什么法律手续？": lawyer, "怎么背英语单词最快？": english teacher}
    off-topic: ["高血压不能吃什么？", "好的，再见"]
  - turns:
      - ["I got a speeding ticket but I wasn't the one driving", lawyer, "You can usually contest it by naming the driver or giving a sworn statement before the deadline on the notice. You have two options: respond in writing, or ask for a hearing."]
    follow-ups: ["which is better?", "It was my brother, he borrowed the car for the weekend and didn't tell me anything about it"]
    switches: {"help me sell more used cars at my dealership": sales, "'lend' vs 'borrow'?": english teacher}
    off-topic: ["Is that new Batman movie any good?", "how do I get red wine out of a carpet"]
  - turns:
      - ["What does 'once in a blue moon' mean?", english teacher, "It means very rarely. I eat fast food once in a blue moon. She visits once in a blue moon."]
    follow-ups: ["is that formal or casual?", "Where does it come from?"]
    switches: {"Use it as the first line of a poem": poet, "What are my rights if I'm stopped by the police?": lawyer}
    off-topic: ["When is the next solar eclipse?", "can you set an alarm for 7"]

tutor:
  - turns:
      - ["Solve x^2 - 5x + 6 = 0", math, "Look for two numbers that multiply to 6 and add to -5: they are -2 and -3. So (x - 2)(x - 3) = 0, and x = 2 or x = 3."]
    follow-ups: ["why are they negative?", "can you give me a similar one to try"]
    switches: {"Who was Genghis Khan?": history, "what is a for loop": computer science}
    off-topic: ["What's photosynthesis?", "is it lunchtime yet"]
  - turns:
      - ["How do I differentiate sin(3x)?", math, "Use the chain rule: differentiate the outside, then multiply by the derivative of the inside. That gives 3cos(3x). Try one: what is the derivative of sin(5x)?"]
    follow-ups: ["5cos(5x)?", "I'm lost, go slower"]
    switches: {"now physics: what is torque?": physics, "Why did the Soviet Union collapse?": history}
    off-topic: ["How do you say cat in Spanish?", "thank you so much"]
  - turns:
      - ["Why did the Spanish Armada fail?", history, "Poor coordination with the army in Flanders, English fireships at Calais and storms on the way home around Scotland and Ireland all played a part in 1588."]
    follow-ups: ["What happened next?", "who was in charge of it"]
    switches: {"How do storms make lightning, in terms of electric charge?": physics, "what's 17 squared": math}
    off-topic: ["What's a good recipe for paella?", "Do you like music?"]
  - turns:
      - ["Tell me about Henry VIII's last wife", history, "Catherine Parr married Henry in 1543 and outlived him. She published books under her own name and helped to reconcile him with his daughters."]
    follow-ups: ["And the one before?", "How did she die?"]
    switches: {"How do I find the volume of a cone?": math, "What's an API?": computer science}
    off-topic: ["How do vaccines work?", "is it ok to nap after lunch"]
  - turns:
      - ["A car goes from 0 to 20 m/s in 5 seconds. What is its acceleration?", physics, "Acceleration is change in velocity over time: a = 20 / 5 = 4 m/s²."]
    follow-ups: ["what if it took 8 instead?", "Where did that formula come from?"]
    switches: {"When did the Second World War end?": history, "How do I read a file in Python?": computer science}
    off-topic: ["Which car should I buy as a student?", "lol ok"]
  - turns:
      - ["What is the Doppler effect?", physics, "When a source moves towards you its waves bunch up, so the pitch is higher; moving away, they stretch out and the pitch drops. Do you want the formula or an everyday example?"]
    follow-ups: ["the example", "Does the same thing happen with light?"]
    switches: {"and what's a logarithm?": math, "Who were the Vikings?": history}
    off-topic: ["How do I tune a guitar?", "What is a metaphor?"]
  - turns:
      - ["How does merge sort work?", computer science, "Split the list in half, sort each half recursively, then merge the two sorted halves by repeatedly taking the smaller front item. It takes O(n log n) time."]
    follow-ups: ["show me in C++", "Is there a faster way?"]
    switches: {"What started the Crusades?": history, "Explain Ohm's law": physics}
    off-topic: ["How should I sort my laundry?", "what's the capital of Peru"]
  - turns:
      - ["My program says NullPointerException", computer science, "You're calling a method on a variable that holds null. The stack trace names the line. Which line is it, and what is on it?"]
    follow-ups: ["line 42, name.length()", "that didn't work"]
    switches: {"How do I calculate a percentage increase?": math, "what is kinetic energy": physics}
    off-topic: ["I can't sleep before exams, any tips?", "Is it going to snow this week?"]
  - turns:
      - ["What is the chance of getting three heads in a row?", math, "Each toss has probability 1/2 and they are independent, so it is 1/2 × 1/2 × 1/2 = 1/8."]
      - ["and four?", math, "One more factor of 1/2: 1/16."]
      - ["why do you multiply?", math, "Half of the outcomes survive the first toss, half of those survive the second, and so on. A half of a half is a product."]
    follow-ups: ["ok so ten would be 1/1024?", "Could you draw it out for me"]
    switches: {"When did the Romans start minting coins?": history, "How do I generate random numbers in JavaScript?": computer science}
    off-topic: ["Who wrote Pride and Prejudice?", "my dog ate a sock"]
  - turns:
      - ["What was the Meiji Restoration?", history, "In 1868 reformers overthrew the Tokugawa shogunate, restored the emperor's authority and began a rapid modernisation of Japan."]
      - ["why then?", history, "Western gunboats had exposed the shogunate's weakness, and the domains of Satsuma and Choshu resented it."]
      - ["go on", history, "The new government abolished the domains, ended samurai privileges and built railways, schools and a conscript army."]
    follow-ups: ["How did ordinary people feel about all that?", "put it in bullet points"]
    switches: {"How does a steam engine turn heat into work?": physics, "simplify 18/24": math}
    off-topic: ["How do I make sushi rice?", "good night"]
  - turns:
      - ["What is a prime factorisation?", math, "It writes a number as a product of primes: 60 = 2 × 2 × 3 × 5."]
      - ["Why do astronauts float on the space station?", physics, "They are in free fall. Gravity is nearly as strong up there, but they and the station fall around the Earth together."]
    follow-ups: ["so why don't they hit the ground?", "simpler please"]
    switches: {"back to primes: is 221 one?": math, "What was the Space Race?": history}
    off-topic: ["What do pandas eat?", "how much is a Netflix subscription"]
  - turns:
      - ["Who was Joan of Arc?", history, "A peasant girl who led French troops to relieve Orléans in 1429 and was burned by the English side in 1431."]
      - ["What's the difference between a stack and a queue?", computer science, "A stack gives back the newest item first; a queue gives back the oldest. Think of a pile of plates and a line at a shop."]
    follow-ups: ["When would I use the first one?", "quiz me on this"]
    switches: {"How long did the Hundred Years' War really last?": history, "what's the sum of the angles in a hexagon": math}
    off-topic: ["What's the best way to make friends at university?", "are they open on Sunday, the shops"]
  - turns:
      - ["What do mitochondria do?", default, "They release energy from food as ATP, which the rest of the cell uses."]
    follow-ups: ["Do plants have them too?", "in one sentence please"]
    switches: {"What is potential energy?": physics, "what's a boolean": computer science}
    off-topic: ["Give me a tip for job interviews", "you're great"]
  - turns:
      - ["How do transformers change voltage?", physics, "An alternating current in one coil makes a changing magnetic field, which induces a voltage in a second coil in proportion to its number of turns."]
      - ["got it, thanks", default, "Any time."]
    follow-ups: ["actually one more thing, why does it have to be alternating?", "can I see an example with numbers"]
    stays: physics
    switches: {"What were the causes of the Russian Revolution?": history, "How do I solve simultaneous equations?": math}
    off-topic: ["Which Marvel film should I watch first?", "What is the pH of vinegar?"]
  - turns:
      - ["What does git rebase do in version control software?", computer science, "It replays your commits on top of another branch, giving a straight history. The commits get new hashes, so avoid it on shared branches."]
    follow-ups: ["how do I undo it", "My teammate says we should never do that. Is he right?"]
    switches: {"Tell me about the history of the Mongol Empire": history, "and friction, how does that work?": physics}
    off-topic: ["How do I prune an apple tree?", "what day is it"]
  - turns:
      - ["Find the hypotenuse if the legs are 6 and 8", math, "By Pythagoras, c² = 36 + 64 = 100, so c = 10."]
    follow-ups: ["I got 14", "are you sure?"]
    switches: {"How did democracy work in ancient Athens?": history, "Write a Python function for it": computer science}
    off-topic: ["My legs ache after running", "Where is Madagascar?"]
  - turns:
      - ["What did the Treaty of Versailles do?", history, "It made Germany accept responsibility for the war, pay reparations, give up territory and limit its army. Is this for an essay or for revision?"]
    follow-ups: ["an essay, due Friday", "Was it fair?"]
    switches: {"How is compound interest calculated?": math, "how do nuclear reactors work": physics}
    off-topic: ["What's the best hotel in Paris?", "Is it normal to feel dizzy after coffee?"]
  - turns:
      - ["Explain half-life in radioactivity", physics, "It is the time in which half of the unstable nuclei in a sample decay. After two half-lives a quarter remain."]
    follow-ups: ["and after five?", "Can anything speed it up?"]
    switches: {"What was the Cuban Missile Crisis?": history, "What is RAM for?": computer science}
    off-topic: ["Recommend a video game", "haha nice"]

support:
  - turns:
      - ["invoice 81 is wrong", billing, "Sorry about that. What looks wrong on it: the amount, the tax or your details?"]
    follow-ups: ["And the one before?", "the amount"]
    switches: {"also I can't sign in": account, "where's my parcel?": shipping}
    off-topic: ["is it going to rain?", "Who is the president of France?"]
  - turns:
      - ["My delivery was due on Monday and hasn't come", shipping, "I'm sorry that it's late. The tracking link in your dispatch email shows where it is. What is your order number?"]
    follow-ups: ["order 5521", "I already checked that, it hasn't moved in days"]
    switches: {"and what about a refund?": returns, "get me a person": human}
    off-topic: ["What's a good name for a puppy?", "is it a full moon tonight"]
  - turns:
      - ["The blender I bought leaks and I want to send it back", returns, "I'm sorry about that. Please keep the packaging and take a photo. When did you buy it, and would you like a refund or an exchange?"]
    follow-ups: ["about three weeks ago", "what if I threw the box away?"]
    switches: {"Do you sell a bigger model?": products, "what time do you close?": hours}
    off-topic: ["How do I make a mango smoothie?", "ok thanks, bye"]
  - turns:
      - ["I can't remember my login details", account, "1. Choose 'Forgot password' on the sign-in page.\n2. Enter your email address.\n3. Follow the link that we send you."]
    follow-ups: ["I did that and nothing came", "where is step 1 exactly?"]
    switches: {"Why was I billed $30 yesterday?": billing, "do you deliver to Ireland": shipping}
    off-topic: ["How can I improve my memory?", "do you dream?"]
  - turns:
      - ["Your app freezes on the start screen", technical, "Sorry about that. Which phone are you using, and which version of the app?"]
    follow-ups: ["Pixel 8, the latest I think", "it only happens in the evening"]
    switches: {"I also need to change my email address": account, "Can I pay with Apple Pay?": billing}
    off-topic: ["Can you freeze cooked rice?", "what's 12 times 14"]
  - turns:
      - ["I'm looking for a tent for two people", products, "Happy to help. Will you carry it on hikes or camp next to the car? That decides whether weight or space matters more."]
    follow-ups: ["mostly hiking, in Scotland", "which would you pick?"]
    switches: {"How fast can you ship it?": shipping, "can I return it if I don't like it": returns}
    off-topic: ["How tall is Ben Nevis?", "Translate good morning into German"]
  - turns:
      - ["When are you open?", hours, "Example Shop is open Monday to Friday, 9:00 to 17:00. You can write to support@example.com at any time."]
    follow-ups: ["which time zone is that?", "say that in French"]
    stays: default
    switches: {"my order hasn't turned up": shipping, "I need a copy of my invoice": billing}
    off-topic: ["Who invented the telephone?", "great, thanks"]
  - turns:
      - ["I need to speak to someone", human, "To reach a person at Example Shop, write to support@example.com, with your order number if you have one. We answer Monday to Friday, 9:00 to 17:00."]
    follow-ups: ["what if I don't have one?", "you already said that"]
    stays: default
    switches: {"fine. the jumper came with a hole in it": returns, "the site keeps giving me an error": technical}
    off-topic: ["Sing me a song", "How do I get rid of ants?"]
  - turns:
      - ["There are two payments to you on my statement", billing, "A second charge is often a temporary authorisation. Have both settled, or is one still pending?"]
      - ["not sure, how do I tell?", billing, "Your banking app marks pending items, usually in grey or at the top of the list."]
      - ["ok one of them is grey", billing, "Then that one is an authorisation and should drop off by itself."]
    follow-ups: ["how long will that take?", "and if it doesn't?"]
    switches: {"Is the green one back in stock?": products, "how do I turn on 2FA": account}
    off-topic: ["Should I buy bitcoin?", "how old are you"]
  - turns:
      - ["The checkout page won't load for me", technical, "Try a private window first, then clear the site's cookies. Which browser is it?"]
      - ["firefox", technical, "Thanks. Please turn off any ad blocker for our site and reload."]
      - ["done", technical, "Does the page appear now?"]
    follow-ups: ["nope, same thing", "yes but only half of it"]
    switches: {"are you open tomorrow?": hours, "my promo code is being rejected": billing}
    off-topic: ["What do foxes eat?", "Is it worth learning Italian?"]
  - turns:
      - ["I want to change my password", account, "Open Settings, choose Security, then Change password."]
      - ["Can I change the address for my delivery?", shipping, "If it hasn't been dispatched, yes. Write to support@example.com at once with the order number and the new address."]
    follow-ups: ["it went out this morning though", "Does that cost anything?"]
    switches: {"the password reset didn't work by the way": account, "I want to complain to a manager": human}
    off-topic: ["Tips for moving house with a cat?", "did they win last night, Arsenal"]
  - turns:
      - ["Do you take American Express?", billing, "The payment methods that we accept are listed at checkout."]
      - ["These trousers are too small, can I swap them?", returns, "You can ask for an exchange by writing to support@example.com with your order number. Have they been worn, and are the tags still on?"]
    follow-ups: ["only tried on, tags are there", "Same for the shirt?"]
    switches: {"what fabric are the chinos made from?": products, "And when will my other order arrive?": shipping}
    off-topic: ["How do I lose five kilos?", "have a nice day"]
  - turns:
      - ["hi there", default, "Hello! I can help with orders, returns, billing, accounts, products and technical trouble. What do you need?"]
      - ["Is the steel water bottle dishwasher safe?", products, "I don't have the care details here; the product's page lists them under Specifications."]
    follow-ups: ["what about the glass one?", "I looked and it doesn't say"]
    switches: {"that page shows a 404": technical, "cancel my membership renewal": billing}
    off-topic: ["How much water should I drink a day?", "write me a rap"]
  - turns:
      - ["Someone changed the phone number on my profile", account, "Change your password now, here and wherever you reuse it. Then write to support@example.com from the address on the account."]
      - ["ok thank you", default, "You're welcome."]
    follow-ups: ["oh, and what should I tell them?", "is there anything else I should do?"]
    stays: account
    switches: {"there's a charge I don't recognise too": billing, "Can someone phone me?": human}
    off-topic: ["What's the best phone for photos of the northern lights, and when can I see them?", "How do planes stay up?"]
  - turns:
      - ["Tracking says my package is being held at the depot", shipping, "That usually means that a delivery was missed. You can rebook it from the tracking link or collect it with photo ID."]
    follow-ups: ["can my husband do it for me?", "Sorry, I don't understand"]
    switches: {"How do I send it back once I have it?": returns, "delete my account": account}
    off-topic: ["How do I renew my passport?", "is it hot in Dubai now"]
  - turns:
      - ["How do I stop my subscription?", billing, "You can cancel it from the plan page, or write to support@example.com. Is it the monthly or the annual plan?"]
    follow-ups: ["the first", "Will I lose anything if I do?"]
    switches: {"your app logs an error whenever I open that page": technical, "weekend hours?": hours}
    off-topic: ["How do I stop snoring?", "what's the meaning of life"]
  - turns:
      - ["The lamp arrived with a cracked base", returns, "I'm sorry. Please keep the packaging, take a photo and write to support@example.com with your order number."]
      - ["What hours is support there?", hours, "Example Shop is open Monday to Friday, 9:00 to 17:00. You can write to support@example.com at any time."]
    follow-ups: ["is that UK time?", "hmm, that's no good for me"]
    stays: default
    switches: {"will I get a replacement or my money back?": returns, "Does the lamp come in black?": products}
    off-topic: ["Who directed Jaws?", "nice weather today"]
  - turns:
      - ["What's the difference between the two coffee grinders?", products, "From the details here, the larger has more settings and a timer, and the smaller is quieter. What do you brew, and for how many people?"]
    follow-ups: ["espresso, just me", "tell me more about the quiet one"]
    switches: {"is delivery free?": shipping, "can I split the payment over three months": billing}
    off-topic: ["Is caffeine bad for you?", "Where was Mozart born?"]
  - turns:
      - ["I'm not receiving any alerts from the app", technical, "1. Check that notifications are allowed in your phone's settings.\n2. Turn off battery saving for the app.\n3. Sign out and in again."]
    follow-ups: ["how do I do the second step?", "Tried all three already"]
    switches: {"I'd rather talk to an agent": human, "unsubscribe me from your marketing emails": account}
    off-topic: ["How does a smoke alarm work?", "you've been very helpful"]
  - turns:
      - ["I posted my return ten days ago, any news on the refund?", returns, "I can't see your return from here. If you write to support@example.com with the order number, the team can check it. Do you have proof of postage?"]
    follow-ups: ["Yes", "I had it somewhere but I think my son threw it out with the recycling, is that a problem?"]
    switches: {"meanwhile, do you have the boots in a 9?": products, "my account is locked as well": account}
    off-topic: ["When is the next World Cup?", "can you help with my chemistry homework"]
