# Model-written and model-labelled, in the format of cases.yaml and split in the same way. They were
# written without sight of the router, to be like a chatbot's traffic: longer, and less tidy.

experts:
  - turns:
      - ["bought a used van from a dealer 3 wks ago and the gearbox has gone. he says sold as seen so tough luck. is that right??", "lawyer", "Probably not. In many places a dealer can't remove your statutory rights by writing 'sold as seen', and a vehicle must be of reasonable quality for its age and price. Stop driving it, get a garage to put the fault in writing, and notify the dealer today.\n\nDid you buy it for personal use or for a business?"]
    follow-ups: ["just personal, its for camping trips", "he's now offering to go halves on the repair, should i take it or does that mean i give up the rest"]
    switches: {"I also run a window cleaning round, what should I put on a flyer to get people to book": "sales", "do a sad country song about a man and his dead van": "poet"}
    off-topic: ["any decent campsites near Snowdon", "cheers mate, appreciate it"]
  - turns:
      - ["I'm leaving my job at a dental practice and the contract says I can't work for another one within 25 miles for two years. I've had an offer from a place across town and I really want to take it.", "lawyer", "Courts usually uphold a restriction like that only as far as it protects a real business interest. They look at:\n\n- **Length:** two years is at the high end\n- **Area:** 25 miles may be too wide in a city\n- **Your role:** whether patients would follow you\n\nWhat is your role there?"]
      - ["receptionist", "lawyer", "That helps you. It is hard for an employer to justify such a broad restriction on a receptionist. Don't take any patient lists with you, and have an employment lawyer read the exact wording before you resign."]
    follow-ups: ["But I did sign it, and I initialled that page. Surely that counts against me?", "Do I have to tell them where I'm going?"]
    switches: {"In my goodbye note, is it 'thank you for supporting my colleagues and I' or 'and me'?": "english teacher", "Could you do four rhyming lines for the hygienist's leaving card": "poet"}
    off-topic: ["Do whitening strips damage enamel?", "how do I move my contacts from android to iphone"]
  - turns:
      - ["can u write something in verse for my daughter, she just lost her first tooth and the tooth fairy needs to leave a note", "poet", "A Note from Under the Pillow\n\nI tiptoed in at half past two\nand found this tiny pearl from you.\nI'll hang it where the night is deep,\na little lamp to guard your sleep."]
    follow-ups: ["aww. her name is Maisie can that go in somewhere", "she's scared of the dark so maybe lose the night bit"]
    switches: {"my ex wants to take her abroad for a month and i havent agreed, can he legally do that": "lawyer", "why is the plural of tooth teeth and not tooths, is there a rule": "english teacher"}
    off-topic: ["at what age do adult molars come through", "ideas for a packed lunch with no nuts?"]
  - turns:
      - ["Here's the opening of a villanelle I'm stuck on: 'The ferry leaves the harbour without me / I count the gulls and I pretend that I don't mind'. Something's clunky.", "poet", "The first line holds five beats, but the second runs to six and explains a feeling that the counting already shows. Try:\n\n> The ferry leaves the harbour without me.\n> I count the gulls. I count them all again.\n\nThe repetition suits the form. Do you have your second refrain yet?"]
      - ["not yet, something about salt maybe", "poet", "Perhaps: *What salt I have, I borrowed from the sea.* It rhymes with your first refrain, and it can mean tears in one stanza and stubbornness in the next."]
    follow-ups: ["Hmm, 'borrowed' is too polite. She's angry, not wistful.", "ok have a go at the next three lines and I'll see if it sounds like me"]
    switches: {"A magazine printed one of my pieces under someone else's name. Do I have grounds to sue?": "lawyer", "I've got a stall at a book fair on Saturday, how do I get browsers to actually buy": "sales"}
    off-topic: ["What helps with seasickness?", "Right, kettle's on. Speak later"]
  - turns:
      - ["we install solar panels. loads of homeowners get a quote then say they need to talk to their partner and we never hear back. what do i say", "sales", "That often hides a worry that they haven't voiced. Try: \"Of course. What do you think they'll ask first?\" Answer that question, then book a ten-minute call with both of them before you leave.\n\nAre you giving the quotes in person or by email?"]
    follow-ups: ["mostly at the kitchen table, sometimes zoom", "tried that and they just say 'oh we'll ring you'"]
    switches: {"one guy cancelled after we'd put the scaffolding up, can i legally keep his deposit": "lawyer", "is it 'a MCS certificate' or 'an MCS certificate'": "english teacher"}
    off-topic: ["how hot is the surface of the sun", "best stretches for a stiff lower back"]
  - turns:
      - ["Do I need a licence to sell homemade hot sauce at markets?", "lawyer", "Usually you must register as a food business with your local authority, and bottled sauces often have extra rules on acidity and labelling. The market may also require liability insurance. Check with the authority before your first sale."]
      - ["ok done that. now I need a blurb for the bottle that makes people want it, its mango habanero", "sales", "**Sweet first. Then it bites.**\nRipe mango up front, a slow habanero burn behind. Made in small batches in [town] for tacos, eggs and anything that needs waking up.\n\nIt tells the shopper how it tastes and what to put it on. Want versions for other flavours?"]
    follow-ups: ["yeah theres a smoked garlic one and a really mild green one", "too long for the label, i've got room for like 12 words"]
    switches: {"back to the insurance thing, am I personally liable if someone has an allergic reaction": "lawyer", "gimme a haiku about chillies just for fun": "poet"}
    off-topic: ["how do i get turmeric stains out of a worktop", "whats the tallest building in the world now"]
  - turns:
      - ["My colleague said I should not say 'I am working here since 2019'. Why it is wrong?", "english teacher", "Say: **I have been working here since 2019.** When something began in the past and is still true, use the present perfect or present perfect continuous.\n\n- I have lived here *since* May.\n- I have lived here *for* six months.\n\nNow you try: She ___ (study) piano ___ three years."]
    follow-ups: ["has been studying, since", "In Portuguese we use the present for this so it feels very strange. Give me some more to try please"]
    switches: {"My company did not pay my holidays since 2019, I can take them to the court?": "lawyer", "I must present our product to a big client tomorrow, how I convince them to sign?": "sales"}
    off-topic: ["Where can I watch the Benfica game?", "Thank you so much, have a nice evening"]
  - turns:
      - ["pls check: 'Dear Professor, I want that you give me more time for the essay because I was ill. Please revert me soon.'", "english teacher", "Dear Professor [Name],\n\nCould I have more time for the essay, as I have been ill? I look forward to your reply.\n\n1. English doesn't use *want that you*. A question with *could* is also more polite.\n2. *Revert* usually means 'go back to an earlier state', so use *reply*."]
      - ["perfect thanks!!", "default", "You're welcome! I hope you feel better soon."]
    follow-ups: ["wait why did u change was to have been", "one more thing, would 'may I' sound better than 'could I' there"]
    stays: "english teacher"
    switches: {"the uni is threatening to expel me without any hearing, what are my legal rights": "lawyer", "write a sonnet about missing a deadline lol": "poet"}
    off-topic: ["how long is flu contagious", "good podcasts for a long bus ride?"]
  - turns:
      - ["What's the best way to get red wine out of a carpet?", "default", "Blot it without rubbing, then dab with cold water and a little washing-up liquid. Repeat until the cloth comes away clean."]
      - ["Didn't work. It's a holiday let and now the owner is demanding 1,800 for recarpeting the whole floor or he'll take me to court", "lawyer", "You are generally liable for the actual loss, which doesn't mean a new carpet in place of an old one. He should consider cleaning or a patch first, and allow for wear. Ask in writing for the carpet's age and an itemised quote, and don't agree to a figure yet. Do you have photos from when you arrived?"]
    follow-ups: ["Only a video of the kids running in, but you can see it was already threadbare by the door", "and if I simply ignore him?"]
    switches: {"Side question: what's the difference in meaning between 'liable' and 'likely'? I mix those words up": "english teacher", "Turn this whole saga into a limerick for the family chat": "poet"}
    off-topic: ["Which white wine goes with salmon?", "My dishwasher is beeping and showing E15"]
  - turns:
      - ["I'm a personal trainer charging 40 a session and fully booked but barely making rent. How do I put prices up without losing everyone", "sales", "A full diary suggests that you're underpriced.\n\n1. Charge new clients the higher rate now.\n2. Give current clients a month's notice.\n3. Offer a block of ten at a rate in between.\n\nAt 50 a session you could lose one client in five and earn the same."]
      - ["write the message for the current ones", "sales", "Hi [Name], I've loved seeing your progress with [goal]. From [date], sessions will be 50. Your usual slot stays yours, and you can book a block of ten at 45 each before then. Shall I put you down for one?"]
      - ["bit warmer", "sales", "Hi [Name]! Seeing you hit [milestone] made my month. A quick heads-up: sessions go to 50 from [date]. As you've been with me so long, I'd love to offer you ten at 45 each. Want me to save you a block?"]
    follow-ups: ["what do i say to the one who's definitely going to kick off about it", "actually make it 55 and start it from 1 March"]
    switches: {"would my waiver hold up in court if a client tore a ligament": "lawyer", "whats the grammar rule for practise vs practice": "english teacher"}
    off-topic: ["is creatine safe to take every day", "lovely, that's me sorted"]
  - turns:
      - ["What does 'to throw someone under the bus' mean? I heard it in a meeting", "english teacher", "It means to blame someone else in order to protect yourself. It is informal. For example: *He threw his assistant under the bus when the report was late.*"]
      - ["Ha. Write a short comic poem about office meetings", "poet", "Any Other Business\n\nWe met to plan a meeting\non why we meet so much.\nThe biscuits, though, were fleeting,\nand Clive was 'out of touch'."]
    follow-ups: ["Our Clive is called Raj and he is always on mute", "keep going, I want to know how it ends"]
    switches: {"About that bus idiom again, is it rude to use it when speaking to a manager?": "english teacher", "Is it legal for my employer to record our calls without telling us?": "lawyer"}
    off-topic: ["How do I freeze the top row in Excel?", "do you ever get bored?"]
  - turns:
      - ["I don't really get Frost's The Road Not Taken. Everyone says it's about being brave and different but is it?", "poet", "The poem undercuts that reading. The speaker admits that the passing had worn the two roads \"really about the same\", then predicts that he'll tell it otherwise \"with a sigh\". It is about the story we make of a choice afterwards. Which part is giving you trouble?"]
    follow-ups: ["the very end mostly, why does he say I twice", "I think you're overreading it. He literally says it made all the difference."]
    switches: {"When do I use a semicolon rather than a comma?": "english teacher", "There's a footpath across my field. Am I within my rights to lock the gate?": "lawyer"}
    off-topic: ["What boots are good for muddy walks?", "Convert 18 miles to kilometres"]
  - turns:
      - ["our app has 2000 free trial signups a month and only about 30 pay. its a booking tool for dog groomers. help", "sales", "That's 1.5%, so find where people drop out before you spend more on ads. Groomers will pay once a real client has booked through the tool. Make that the goal of day one, and phone twenty people who didn't convert. What do you send them during the trial?"]
      - ["brb someone at the door", "default", "No problem, take your time."]
    follow-ups: ["ok back. we send one welcome email and a reminder on day 13, thats it", "so what do i ask those twenty people when i ring them"]
    stays: "sales"
    switches: {"my cofounder quit and says he still owns half the company, nothing was ever signed. does he": "lawyer", "write an ode to a freshly shampooed poodle": "poet"}
    off-topic: ["sorry that was just the postman lol", "can dogs eat blueberries"]
  - turns:
      - ["Need a chorus for a song about working night shifts", "poet", "Blue Hour\n\nI clock out when the bakers clock in,\nstreetlights fading, coffee wearing thin.\nYou leave the bed still warm for me:\nthat's all of you I get to see."]
      - ["if my band records it and the drummer wrote the riff who gets the royalties legally", "lawyer", "People who contribute original material to a song are usually joint authors, and the recording is a separate right. Agree the shares in a signed split sheet before release."]
      - ["also for the title is it 'Laying Awake' or 'Lying Awake'", "english teacher", "**Lying Awake.** *Lie* takes no object, while *lay* needs one.\n\n- I am lying on the sofa.\n- I am laying the guitar on the sofa."]
    follow-ups: ["and if it happened yesterday?", "but everyone i know says laying, is it really wrong"]
    switches: {"ok back to the song, give me a first verse to go before that chorus": "poet", "does that split sheet need a witness to be binding": "lawyer"}
    off-topic: ["how much melatonin is too much", "why does my amp buzz when i touch the strings"]
  - turns:
      - ["楼上卫生间漏水把我家天花板和衣柜都泡了，找了他三次都不修，物业也不管", "lawyer", "你可以要求楼上业主维修并赔偿损失。建议这样做：\n\n1. 拍照、录像，保留沟通记录\n2. 请物业出具书面的漏水情况说明\n3. 申请社区调解，不成再起诉\n\n楼上是业主自住，还是租给了别人？"]
    follow-ups: ["租出去了，房主人在外地，电话也不接", "那我先自己花钱修了，回头还能找他要吗"]
    switches: {"“天花板漏水”英语咋说": "english teacher", "心里烦，写首打油诗吐槽一下这个邻居": "poet"}
    off-topic: ["衣服上的霉味怎么去掉", "好的明白了，谢谢你"]
  - turns:
      - ["我们导师下个月退休，想写首七绝送给他，他教了四十年书", "poet", "《送恩师荣休》\n\n四十春秋一盏灯，\n青丝换雪气犹增。\n今朝且放案头笔，\n笑看新松上几层。"]
    follow-ups: ["他是研究茶树的，能不能把这个也放进去", "第二句不太好，他挺忌讳别人说他老的"]
    switches: {"“桃李满天下”怎么翻译成英文比较地道": "english teacher", "单位返聘退休人员不签合同违法吗": "lawyer"}
    off-topic: ["二十个人聚餐点多少个菜合适", "普洱茶用多少度的水泡"]
  - turns:
      - ["我在小区门口开了家水果店，最近对面新开一家天天打折，老顾客都跑了", "sales", "别急着跟着降价，先给老顾客一个回来的理由：\n\n- **坏果包换**，让人买得放心\n- **微信群接龙**，下班前送到家\n- **每天一款试吃**，把人留在门口\n\n你的顾客主要是上班族还是老人？"]
      - ["年轻妈妈比较多", "sales", "那就主打省心。可以推“宝宝一周水果盒”，按天搭配好，每周送两次。先请十位熟客试订，再请她们在群里说说真实感受。"]
    follow-ups: ["那一盒定多少钱合适，成本大概45", "店里就我一个人，根本送不过来啊"]
    switches: {"对面老板到处造谣说我缺斤少两，我能告他吗": "lawyer", "帮我写副春联贴店门口，要对仗工整": "poet"}
    off-topic: ["孩子两岁了晚上老是醒怎么回事", "哈哈你还挺聪明的"]
  - turns:
      - ["used to do 和 be used to doing 老是分不清", "english teacher", "**used to do** is a past habit. **be used to doing** means that something feels normal to you.\n\n- I used to walk to school.（过去常常）\n- I am used to walking to school.（习惯于）\n\n试一题：He is used to ___ (get) up early."]
    follow-ups: ["填getting吧？", "还是没懂，能不能全用中文再讲一遍"]
    switches: {"培训机构跑路了，交的两万学费能起诉要回来吗": "lawyer", "写一首关于凌晨自习室的现代诗": "poet"}
    off-topic: ["早上起不来有什么办法", "三千块以内买哪个平板好"]
  - turns:
      - ["做外贸的，客户拿了样品说很满意，但是一直不下单，怎么推一把", "sales", "先弄清楚卡在哪里。可以问：“样品通过之后，贵司内部还需要哪些步骤？”再提出一个小批量试单，降低对方做决定的风险。"]
      - ["他回了句 we'll keep you posted，这个短语啥意思", "english teacher", "It means *we will tell you when there is news*. It is polite, but it promises nothing.\n\n- Keep me posted on the results.\n- I'll keep you posted.\n\n意思是“有消息会通知你”，这里的 post 和邮寄无关。"]
    follow-ups: ["那跟 keep in touch 是一回事吗", "为啥后面要加ed"]
    switches: {"说回那个客户，试单给他打几折比较容易成交": "sales", "他要是拿我的样品找别的厂仿造，算不算侵犯专利": "lawyer"}
    off-topic: ["今天美元汇率多少", "先去吃饭了，回聊"]
  - turns:
      - ["健身房办的三年卡，才用了四个月就搬到十几公里外了，合同上写着概不退款", "lawyer", "“概不退款”属于格式条款，很可能被认定无效。搬迁给你造成明显不便的，一般可以要求解除合同、退还剩余费用。先书面提出退款，保留合同、付款记录和搬迁通知；对方拒绝的话，可以向12315投诉或起诉。"]
      - ["好嘞多谢", "default", "不客气，祝你顺利！"]
    follow-ups: ["对了，他们刚回我说要扣百分之三十手续费，这个我得认吗", "等下，我那份合同找不到了，只有转账截图行不行"]
    stays: "lawyer"
    switches: {"我自己是卖瑜伽服的，帮我想个能带货的朋友圈文案": "sales", "exercise 这个单词到底可数还是不可数": "english teacher"}
    off-topic: ["在家怎么练腹肌", "周末有什么好看的电视剧"]
  - turns:
      - ["gym wont let me cancel even tho i moved 200 miles away, now theyre threatening debt collectors", "lawyer", "A term that ties you in after a move may be unfair under consumer law, and many gym contracts have a relocation clause anyway. Cancel in writing, attach proof of your new address and say that you dispute the debt. How long was the minimum term, and how much of it is left?"]
    follow-ups: ["18 months, done 7", "i already did that twice and they just ignore me"]
    switches: {"unrelated but i need a limerick for a coworker whos retiring": "poet", "why do people say 'used to' and also 'be used to', whats the rule": "english teacher"}
    off-topic: ["whats a good leg workout with no equipment", "cheers mate"]
  - turns:
      - ["I run a mobile dog grooming van and January is always dead. How do I get bookings up?", "sales", "Start with people who already know you:\n\n- **Rebook in December**, before you leave the driveway.\n- **Offer a muddy paws package**, a shorter winter wash.\n- **Run street days**, with [discount] when two neighbours book together.\n\nDo you have a way to reach your past customers?"]
    follow-ups: ["About 140 numbers in my phone, no emails", "Tell me more about the third idea, how would that work in practice?"]
    switches: {"An owner says I cut her spaniel's ear and she's going to sue. Am I liable?": "lawyer", "Could you write a sonnet about a greyhound asleep in the sun?": "poet"}
    off-topic: ["The van makes a grinding noise when I brake, what could it be?", "Are grapes poisonous to dogs?"]
  - turns:
      - ["我在上海一家公司干了三年，离职时签了竞业协议，但公司一直没给补偿金，我还要遵守吗？", "lawyer", "不建议直接当它失效。因公司原因三个月未支付补偿的，你可以请求解除竞业限制，并要求支付已履行期间的补偿。请保留协议、离职证明和银行流水。你离职多久了？"]
    follow-ups: ["快五个月了", "那要是我已经去新东家上班了呢"]
    switches: {"简历里“负责跨部门协调”英文怎么写比较地道": "english teacher", "想写首七律送给老同事作别": "poet"}
    off-topic: ["上海到杭州高铁要多久", "好的，多谢啦"]
  - turns:
      - ["my teacher marked this wrong: 'I am agree with you since long time'. why??", "english teacher", "It should be: **I have agreed with you for a long time.**\n\n1. *Agree* is a verb, so it doesn't take *am*.\n2. Use *for* with a length of time and *since* with a starting point.\n\nTry this: I have lived here ___ 2019."]
    follow-ups: ["since?", "still confuse, give me some more to try pls"]
    switches: {"my language school closed and kept my 900 dollars, can i take them to court": "lawyer", "write small romantic poem for my girlfriend Ana": "poet"}
    off-topic: ["how to make phone battery last longer", "ok bye good night"]
  - turns:
      - ["Something short in verse for my daughter, she's off to university on Sunday and I want to tuck it in her suitcase", "poet", "Packed\n\nBetween the towels and the tins\nI've folded what I couldn't say:\nthe porch light's on, whoever wins,\nwhatever time, whatever day."]
    follow-ups: ["'whoever wins' doesn't make sense to me", "Oh that made me cry. Could you add a bit about her yellow wellies from when she was small?"]
    switches: {"I've been asked to sign as guarantor on her tenancy. What am I legally agreeing to?": "lawyer", "Where does the apostrophe go in 'the girls rooms' if there are several girls?": "english teacher"}
    off-topic: ["What size duvet fits a small double bed?", "Give me five cheap meals a student can cook"]
  - turns:
      - ["why are the leaves on my monstera going yellow", "default", "The usual cause is too much water. Let the top few centimetres of soil dry out between waterings and check that the pot drains. Low light can do it too. How often do you water it?"]
    follow-ups: ["like every other day", "should i cut those ones off or leave them"]
    switches: {"i want to sell cuttings on etsy, write me a listing that gets people to buy": "sales", "can my landlord legally charge me for a water stain on the floor": "lawyer"}
    off-topic: ["how far is the moon", "lol ok thanks"]
  - turns:
      - ["我开了家烘焙店，想推会员储值卡，店员该怎么跟顾客开口？", "sales", "最好在结账时说，先讲顾客今天能省多少：\n\n> 您今天一共[金额]，办张卡这单就能少[金额]，余额下次接着用，要帮您算一下吗？\n\n好处具体，顾客也容易回答。你们的客单价大概多少？"]
    follow-ups: ["三十五左右吧", "有点生硬，能不能再口语化一点"]
    switches: {"有人抢注了我的店名商标，还发律师函告我侵权，怎么办": "lawyer", "bread 是可数名词还是不可数名词": "english teacher"}
    off-topic: ["戚风蛋糕为什么总是塌陷", "最近老失眠怎么调理"]
  - turns:
      - ["Write a LinkedIn message to get facilities managers interested in our LED retrofit service", "sales", "Hi [Name], many sites like [Company]'s still pay to light empty aisles. We replace old fittings with little disruption. Would a rough savings estimate be useful?\n\nIt asks for a small yes before any meeting."]
      - ["One client signed and then pulled out after we'd ordered the stock. Can we recover the cost?", "lawyer", "Probably, if the signed quote formed a contract and gave no right to cancel. You can normally claim losses caused by the breach, but you must take reasonable steps to reduce them. Send a formal demand first. Does the document say anything about cancellation?"]
    follow-ups: ["Nothing at all, it was a one-pager", "The supplier will take it back for a 25% fee. Does that change things?"]
    switches: {"Back to the LinkedIn message, give me a version aimed at school bursars": "sales", "Is 'please revert back to me' correct English?": "english teacher"}
    off-topic: ["How do I freeze the top row in Excel?", "Right, I'm off for lunch"]
  - turns:
      - ["写一首关于江南雨巷的五言绝句", "poet", "雨巷\n\n细雨湿青瓦，\n深门锁绿苔。\n一声花担过，\n春自巷中来。"]
    follow-ups: ["第三句没看懂，什么意思", "能不能再伤感一些，加点等人的感觉"]
    switches: {"“撒娇”在英语里有对应的说法吗": "english teacher", "我家民宿淡季没客人，怎么做推广": "sales"}
    off-topic: ["梅雨天衣服怎么干得快", "你平时会累吗"]
  - turns:
      - ["hey", "default", "Hello! What can I help with?"]
      - ["I'm a nurse from Brazil and patients keep saying they feel 'under the weather' or 'a bit peaky'. What do these expressions mean?", "english teacher", "Both mean slightly ill. *Under the weather* is about how someone feels, while *peaky* is British and usually means they look pale. For example: 'You look a bit peaky, sit down.' Would you like more phrases that patients use?"]
    follow-ups: ["Yes please, especially the ones old people use", "Can I say it also or it would sound unprofessional?"]
    switches: {"The hospital is keeping my passport until my contract ends. Is this legal?": "lawyer", "Can you write a few rhyming lines for a colleague who had twins?": "poet"}
    off-topic: ["Where can I buy cassava flour in Leeds?", "How do I sleep better after night shifts?"]
  - turns:
      - ["My mum has early dementia and my brother has started moving money out of her account. He says she told him he could. Nobody has power of attorney and I honestly don't know where to begin.", "lawyer", "I'm sorry, that is a hard position. Much depends on whether she understood and freely agreed to each transfer.\n\n1. Write down the dates and amounts you know of.\n2. Tell the bank's safeguarding team.\n3. Ask for a capacity assessment.\n\nIf she still has capacity, she can appoint an attorney now."]
      - ["thank you, really", "default", "You're very welcome. Take care."]
    follow-ups: ["sorry, one more thing, what if the assessment says she hasn't got it?", "Could he be made to pay it back?"]
    stays: "lawyer"
    switches: {"I'd like a gentle poem to read to her about the seaside": "poet", "What's the difference between 'practise' and 'practice'?": "english teacher"}
    off-topic: ["What are some easy houseplants for a dark room?", "You've been very kind"]
  - turns:
      - ["need a chorus for a country song about my truck dying", "poet", "Last Mile\n\nShe quit on me at the county line,\nwith a cough and a curl of smoke,\nthe only thing that was ever mine\nthat waited till payday and broke."]
      - ["ha nice. now a first verse", "poet", "Bought her off a preacher back in ninety-nine,\none door red and one door blue,\nheld the tailgate on with baling twine,\nand she always got me through."]
    follow-ups: ["its a chevy, work that in somewhere", "bridge next, slow it down n make it about my dad"]
    switches: {"dealer rolled back the odometer before he sold it to me, can i sue": "lawyer", "how do i get more people to buy merch at our gigs": "sales"}
    off-topic: ["how do i test an alternator", "who won the super bowl in 2016"]
  - turns:
      - ["look forward to 后面为什么要加 ing？to 后面不是跟原形吗", "english teacher", "Here **to** is a preposition, so it takes a noun or an -ing form.\n\n- I look forward to **meeting** you.\n- I look forward to **the weekend**.\n\n小提示：to 后面能直接放名词的，就是介词。"]
    follow-ups: ["还有哪些是这样的？", "出三道题考考我吧"]
    switches: {"培训机构跑路了，学费还能通过起诉要回来吗": "lawyer", "教师节想给老师写一首藏头诗": "poet"}
    off-topic: ["两千块以内的平板哪个好", "明白了，谢谢老师"]
  - turns:
      - ["Had a call today and the buyer said 'we're happy with our current supplier'. I just froze", "sales", "Agree, then get curious: 'Good to hear. If you could change one thing about them, what would it be?' You aren't asking them to switch, only to name a gap. Want to practise? I'll play the buyer."]
    follow-ups: ["sure, go ahead and be tough on me", "and if they say there's nothing they'd change?"]
    switches: {"Is it illegal to record calls without telling the other person?": "lawyer", "give me a haiku about monday mornings": "poet"}
    off-topic: ["My headset keeps dropping bluetooth", "What's a good podcast about space?"]
  - turns:
      - ["楼上漏水把我家天花板泡了，他不肯赔，能告他吗", "lawyer", "可以。先拍照录像，请物业出具漏水原因的记录，再取得维修报价。协商不成，可向房屋所在地法院起诉，要求修复并赔偿。"]
      - ["对了，下个月想带爸妈去云南玩五天，怎么安排", "default", "可以走昆明、大理、丽江：昆明一天，大理两天，丽江两天，城市之间坐动车。带老人的话每天别超过两个景点。他们能适应高海拔吗？"]
    follow-ups: ["我爸有高血压，估计不太行", "大理住古城还是海边好"]
    switches: {"说回漏水的事，起诉的话诉讼费谁承担": "lawyer", "帮我写首咏洱海的诗": "poet"}
    off-topic: ["电饭锅能做蛋糕吗", "辛苦啦"]
  - turns:
      - ["What is Emily Dickinson doing in 'Because I could not stop for Death'? I don't get it", "poet", "She casts Death as a courteous caller who takes her for a carriage ride. They pass a school, fields of grain and the setting sun, which trace a life from childhood to its close. The calm hymn meter makes the trip feel ordinary, and that is what unsettles. Is there a part that puzzles you most?"]
    follow-ups: ["the house bit near the end", "I don't buy that it's calm, she seems terrified to me"]
    switches: {"When should I use a semicolon rather than a comma?": "english teacher", "My college is expelling me without a hearing, do I have legal rights?": "lawyer"}
    off-topic: ["How much caffeine is too much in a day?", "convert 70 fahrenheit to celsius"]
  - turns:
      - ["Check my grammar: 'Our stools is handmade from oak and last for many year.'", "english teacher", "**Our stools are handmade from oak and last for many years.** *Stools* is plural, so it takes *are*, and *many* needs a plural noun."]
      - ["Can I legally advertise a lifetime guarantee?", "lawyer", "Yes, but it becomes a binding promise. State whose lifetime you mean, what is covered and how to claim, and say that statutory rights are unaffected."]
      - ["People admire them at craft fairs but nobody buys. What I do wrong?", "sales", "They may like the stool but not want to carry it. Invite them to sit, show the price clearly and offer delivery. A small item beside it gives hesitant visitors an easy first purchase. What do you say when someone stops?"]
    follow-ups: ["usually just hello and then I wait", "Price is already on big sign, I don't think it is this"]
    switches: {"About the guarantee again, am I still legally bound if I close the company?": "lawyer", "Please check grammar of one more: 'Each of them are unique'": "english teacher"}
    off-topic: ["How to sharpen a chisel?", "Will it be windy on Saturday?"]
  - turns:
      - ["“内卷”怎么跟外国同事用英文解释", "english teacher", "**内卷 (nèijuǎn)** literally means 'rolling inward'. It describes competition in which everyone works harder but nobody gains. The nearest everyday phrase is **the rat race**: 'I'm tired of the rat race.'\n\n直译 involution 很多人听不懂。"]
      - ["哈哈懂了", "default", "好的，有问题随时问我。"]
    follow-ups: ["那“躺平”呢", "等等，刚才那个说法在正式场合能用吗"]
    stays: "english teacher"
    switches: {"公司强制996还不给加班费，违法吗": "lawyer", "海外客户收了样品就没消息了，怎么催单": "sales"}
    off-topic: ["中午吃什么好呢", "颈椎疼做什么运动"]
  - turns:
      - ["got pulled over last night and the cop searched my trunk without asking. can they do that", "lawyer", "In the US, police can search a car without a warrant if they have probable cause or your consent. A traffic violation alone isn't enough. Write down what was said while it's fresh. Did the officer give a reason, and were you charged with anything?"]
    follow-ups: ["said he smelled something. didnt find anything tho", "my buddy filmed the whole thing does that help"]
    switches: {"need a slogan for my pressure washing business": "sales", "is it 'could of' or 'could have'": "english teacher"}
    off-topic: ["best way to get coffee stains out of car seats", "whats a good co-op game on ps5"]
  - turns:
      - ["I'm thinking of raising my bookkeeping rates 15%. How do I tell clients without losing them?", "sales", "Give notice, be brief and don't apologise:\n\n> Hi [Name], from [date] my monthly fee will be [amount]. This year I've [specific result], and I look forward to carrying on. Happy to talk it through.\n\nNaming a result reminds them what they are paying for."]
      - ["What if someone threatens to leave?", "sales", "Offer less work for the old fee, such as quarterly reports in place of monthly ones. That keeps your rate intact and gives them a choice."]
      - ["brb, doorbell", "default", "No problem, take your time."]
      - ["ok. Should new clients pay the higher price straight away?", "sales", "Yes. They have no old price to compare it with, and each one who accepts shows that the rate is fair. Quote it to your next three enquiries and see how they respond."]
    follow-ups: ["and if all three say no?", "Can you put everything so far in a short checklist"]
    switches: {"Could I be prosecuted if a client lied on the tax figures he gave me?": "lawyer", "Write a comic ode to a shoebox full of receipts": "poet"}
    off-topic: ["How do I descale a kettle?", "Perfect, that's me done for today"]

tutor:
  - turns:
      - ["simultaneous equations help pls. 2x + y = 11 and x - y = 1", "math", "The y terms have opposite signs, so add the equations to remove them:\n\n(2x + y) + (x - y) = 11 + 1\n3x = 12\nx = 4\n\nNow put x = 4 into either equation. What do you get for y?"]
    follow-ups: ["3?", "what if the signs arent opposite tho"]
    switches: {"next sheet is on the suffragettes, why did they go on hunger strike": "history", "whats the difference between mass and weight": "physics"}
    off-topic: ["whats an oxbow lake", "ugh im so tired today"]
  - turns:
      - ["I put 2000 in at 5% compound interest for 3 years and got 2300 but the book says 2315.25. I've checked it three times and I honestly think the book is wrong.", "math", "You added 100 each year, which is simple interest. With compounding, each year's 5% is taken on the new total:\n\n| Year | Total |\n|---|---|\n| 1 | 2100 |\n| 2 | 2205 |\n| 3 | 2315.25 |\n\nIn one step, that is 2000 × 1.05³."]
    follow-ups: ["Where does the 1.05 come from?", "Part b asks how many years until it doubles. Do I just keep adding rows?"]
    switches: {"Why did Germany have hyperinflation in 1923?": "history", "How do I read a CSV file in Python?": "computer science"}
    off-topic: ["Which bank has the best student account?", "OK, the book wins. Thanks!"]
  - turns:
      - ["how does completing the square work", "math", "Halve the coefficient of x, put it in a squared bracket, then subtract its square. So x² + 6x + 1 = (x + 3)² - 9 + 1 = (x + 3)² - 8."]
      - ["give me one to try", "math", "Write x² + 10x + 7 in the form (x + a)² + b."]
      - ["(x+5)^2 + 7", "math", "The bracket is right. But expanding (x + 5)² gives an extra 25 that wasn't in the original. What should you do about it?"]
    follow-ups: ["ohh take it away so -18", "no idea just show me"]
    switches: {"who was Genghis Khan's successor": "history", "why do you get a static shock from a car door": "physics"}
    off-topic: ["how do u say library in spanish", "whats a good snack for revising"]
  - turns:
      - ["Why were people put on trial at Salem?", "history", "In 1692 several girls in Salem Village had fits and accused neighbours of witchcraft. Puritan belief, local feuds and fear from frontier wars helped the accusations spread, and nineteen people were hanged."]
      - ["different subject, what does a p-value of 0.03 actually mean", "math", "If the null hypothesis were true, you'd see a result at least this extreme about 3% of the time. It measures how surprising your data would be by chance alone. What were you testing?"]
    follow-ups: ["whether a coin was biased, we flipped it 100 times", "so theres a 97% chance I'm right?"]
    switches: {"going back to Salem, what made the trials stop": "history", "what's the difference between RAM and cache": "computer science"}
    off-topic: ["Who is the narrator in The Great Gatsby?", "how do vaccines work"]
  - turns:
      - ["find the missing side, right angled triangle, angle is 35 and hypotenuse 12, need the opposite", "math", "Opposite and hypotenuse means sine: opposite = 12 × sin 35° ≈ **6.88**. That is shorter than the hypotenuse, as it should be."]
      - ["ty ur a lifesaver", "default", "Happy to help! Good luck with the rest."]
    follow-ups: ["hang on my calculator says -5.14", "and how would i get the third side"]
    stays: "math"
    switches: {"how do u work out the half life from a decay graph": "physics", "what was the Berlin airlift": "history"}
    off-topic: ["do u have a name", "how do i get gum out of my blazer"]
  - turns:
      - ["if i drop a hammer and a feather on the moon why do they land together, the hammer is heavier", "physics", "Gravity does pull harder on the hammer, but the hammer also takes more force to accelerate, in exactly the same proportion. In symbols, a = F/m = mg/m = g. With no air to slow the feather, both fall at about 1.6 m/s². What do you think would happen in a vacuum chamber on Earth?"]
    follow-ups: ["same thing but faster?", "i still dont buy it, a bigger pull should win"]
    switches: {"why did Kennedy want to beat the Soviets there so badly": "history", "how do i rationalise the denominator of 3/√5": "math"}
    off-topic: ["why do birds moult", "is Interstellar on netflix"]
  - turns:
      - ["In our practical we added a second bulb in series and both went dim. I need to explain why for the write-up.", "physics", "The second bulb doubles the total resistance, so the current roughly halves. Each bulb also gets only half of the battery's voltage. As P = VI, each has about a quarter of the original power."]
      - ["we measured 0.30 A with one and 0.21 A with two, that's not half", "physics", "Your readings are plausible. A filament's resistance falls as it cools, so two dim bulbs have less than twice the resistance of one bright one. The battery's internal resistance has a small effect too. Would you like a sentence for your evaluation?"]
    follow-ups: ["yes please, keep it simple so it sounds like me", "What would we have seen if they were side by side instead?"]
    switches: {"How did ordinary Victorians live in the workhouse?": "history", "How do I find the interquartile range of a list of numbers?": "math"}
    off-topic: ["My lab partner never does any work, how do I tell her?", "What's the test for starch in a leaf?"]
  - turns:
      - ["why does an ambulance siren change pitch when it goes past", "physics", "That's the Doppler effect. As the ambulance approaches, each wave crest leaves from closer to you, so the crests bunch up and the pitch is higher. As it moves away, they spread out and the pitch drops."]
    follow-ups: ["does the driver hear it change too", "is there a formula? say its going 25 m/s and the siren is 700 Hz"]
    switches: {"what did Florence Nightingale do in the Crimean War": "history", "how do i make a for loop count backwards in C++": "computer science"}
    off-topic: ["what grades do i need to become a paramedic", "cool, makes sense, bye"]
  - turns:
      - ["integrate x e^x", "math", "Use integration by parts with u = x and dv = eˣ dx. That gives x eˣ - ∫eˣ dx = **(x - 1)eˣ + C**."]
      - ["k now mechanics. spring with k = 200 N/m squashed 10cm launches a 50g ball, how fast", "physics", "The spring's stored energy becomes kinetic energy.\n\n- Stored: ½kx² = ½ × 200 × 0.10² = 1.0 J\n- Speed: v = √(2E/m) = √(2 / 0.050) ≈ **6.3 m/s**\n\nThis assumes a horizontal launch with no friction."]
    follow-ups: ["oh it says its fired straight up, sorry", "why cant i just use F=ma here"]
    switches: {"on that integral earlier how did you know which part to pick as u": "math", "explain what a binary heap is": "computer science"}
    off-topic: ["how many moles in 36g of water", "is it bad to have 3 energy drinks in a day"]
  - turns:
      - ["hey", "default", "Hi! What are you working on today?"]
      - ["why does a metal bench feel colder than a wooden one when they've both been outside all night", "physics", "They are at the same temperature. Metal conducts heat away from your skin much faster than wood does, and your nerves respond to your skin cooling. Wood is full of trapped air, which makes it a poor conductor."]
      - ["huh neat", "default", "It is! Ask away if anything else comes up."]
    follow-ups: ["so would an ice cube melt quicker on the metal one", "what makes metal so good at that though"]
    stays: "physics"
    switches: {"when did the Bronze Age start and what ended it": "history", "whats the nth term of 5, 9, 13, 17": "math"}
    off-topic: ["what should i wear to a college interview", "how do polar bears find their food"]
  - turns:
      - ["I have to write 1500 words on whether Henry VIII broke with Rome mainly because of the divorce and I don't know where to start, it's due Thursday", "history", "Weigh three motives against each other:\n\n1. **Succession:** he wanted a son, and the Pope wouldn't annul his marriage.\n2. **Power:** the 1534 Act of Supremacy made him head of the Church.\n3. **Money:** dissolving the monasteries brought in great wealth.\n\nWhich do you find most convincing?"]
    follow-ups: ["probably the money tbh", "My teacher says we need two people who disagree about it. Who could I use?"]
    switches: {"Also due Thursday: how do I convert a recurring decimal to a fraction?": "math", "How does a transformer step the voltage down?": "physics"}
    off-topic: ["How do I add page numbers in Google Docs?", "Is the musical Six worth the ticket price?"]
  - turns:
      - ["what was the cuban missile crisis", "history", "In October 1962 the US discovered Soviet nuclear missiles in Cuba and blockaded the island. After thirteen tense days, Khrushchev withdrew them in return for a pledge not to invade. Kennedy also secretly agreed to remove US missiles from Turkey."]
      - ["so who won", "history", "At the time it looked like Kennedy's victory, because the Turkey deal stayed secret. Khrushchev was ousted two years later, partly because he seemed to have backed down. Many historians now see it as a compromise."]
    follow-ups: ["why keep that part quiet", "can u put all that in 5 bullet points for a flashcard"]
    switches: {"how does splitting a uranium atom release so much energy": "physics", "what does a hash function do to a password": "computer science"}
    off-topic: ["best time of year for a beach holiday in cuba", "how do hurricanes get their names"]
  - turns:
      - ["Was Mansa Musa really the richest person ever?", "history", "No one can know. He ruled Mali in the early fourteenth century, when it controlled major gold routes, and his pilgrimage of 1324 astonished Cairo. The writer al-Umari reported that his spending lowered the value of gold there for years. Modern figures for his fortune are guesses."]
    follow-ups: ["Did that writer actually meet him?", "what happened to it all after he died"]
    switches: {"How would I find the density of a gold ring using water displacement?": "physics", "How do you write 400 billion in standard form?": "math"}
    off-topic: ["Is crypto a good way to get rich?", "That was really interesting, thank you"]
  - turns:
      - ["how do logic gates add two bits", "computer science", "A half adder uses two gates. XOR gives the sum bit and AND gives the carry, so 1 + 1 produces sum 0, carry 1."]
      - ["how much did Bletchley Park matter to the outcome of the war", "history", "It mattered most in the Battle of the Atlantic and in confirming that the D-Day deception had worked. The official historian Harry Hinsley thought that it shortened the war by about two years, though others doubt that this can be measured. The work built on earlier Polish breakthroughs."]
    follow-ups: ["never heard about the Polish part, who were they", "did the other side ever suspect?"]
    switches: {"back to the half adder, how do I chain them for 4 bit numbers": "computer science", "what is 26 factorial divided by 24 factorial": "math"}
    off-topic: ["how do I get to Milton Keynes by train", "any tips for staying calm in a driving test"]
  - turns:
      - ["why did japan modernise so fast after 1868", "history", "The Meiji leaders feared the fate of China after the Opium Wars. They abolished the feudal domains, introduced conscription and compulsory schooling, and hired foreign advisers. Japan also began with high literacy and busy commercial cities. Are you focusing on the political side or the economic side?"]
    follow-ups: ["more the social side really, like what happened to the samurai", "that makes it sound like everyone just went along with it"]
    switches: {"how do maglev trains levitate": "physics", "prove by induction that 1+2+...+n = n(n+1)/2": "math"}
    off-topic: ["whats the easiest way to learn hiragana", "recommend me an anime"]
  - turns:
      - ["my guessing game never says correct even when i type the right number\n\nsecret = 7\nguess = input('guess: ')\nif guess == secret:\n    print('correct')", "computer science", "`input()` always returns a string, and `'7'` isn't equal to `7`. Convert it first:\n\n```python\nguess = int(input('guess: '))\nif guess == secret:\n    print('correct')\n```"]
    follow-ups: ["works but now it blows up if someone types seven", "how do i give them only 3 goes"]
    switches: {"whats the probability of drawing two aces from a deck without replacement": "math", "why did the spanish armada fail": "history"}
    off-topic: ["yesss thank u", "whats a good birthday present for a 12 year old brother"]
  - turns:
      - ["For my coursework I've got one big table with student name, class, teacher and teacher email, and my tutor wrote 'normalise this' on it with no other explanation.", "computer science", "Your table repeats each teacher's email on many rows, so one change needs many edits. Store each fact once:\n\n- `Student(id, name)`\n- `Teacher(id, name, email)`\n- `Class(id, title, teacher_id)`\n\nCan a student be in more than one class?"]
      - ["yes up to four", "computer science", "Then you need a linking table, with one row for each student in each class:\n\n```sql\nCREATE TABLE Enrolment (\n  student_id INTEGER REFERENCES Student(id),\n  class_id INTEGER REFERENCES Class(id),\n  PRIMARY KEY (student_id, class_id)\n);\n```"]
    follow-ups: ["Wouldn't four columns be way easier than all this?", "And how would I list everyone taught by Mrs Okafor?"]
    switches: {"What was the Domesday Book for?": "history", "How do I find the angle between two vectors with the dot product?": "math"}
    off-topic: ["How long should a personal statement be?", "What's the difference between weathering and erosion?"]
  - turns:
      - ["what actually happens with DNS when i type an address", "computer science", "Your computer first checks its cache. If the name isn't there, it asks a resolver, which works down from a root server to the `.com` server to the site's own name server. That last one returns the IP address. Think of it as asking a chain of receptionists, each of whom knows who to ask next."]
    follow-ups: ["how long does it remember the answer for", "could one of the receptionists lie to you?"]
    switches: {"how does total internal reflection keep light inside a glass fibre": "physics", "how did the printing press change europe": "history"}
    off-topic: ["what does a hotel receptionist earn", "gotta go, dinner's ready"]
  - turns:
      - ["whats terminal velocity", "physics", "It's the steady speed at which air resistance balances weight, so a falling object stops accelerating. For a skydiver lying flat it is about 55 m/s."]
      - ["sum of interior angles in an octagon?", "math", "An octagon splits into six triangles, so the sum is 6 × 180° = **1080°**."]
      - ["last one, trace bubble sort on 5 1 4 2", "computer science", "First pass, swapping neighbours that are out of order:\n\n```\n5 1 4 2\n1 5 4 2\n1 4 5 2\n1 4 2 5\n```\n\nThe largest value is now at the end. What does the list look like after the second pass?"]
    follow-ups: ["1 2 4 5", "how does it know when to stop"]
    switches: {"wait for the skydiver, what happens to the forces when the parachute opens": "physics", "and the octagon, what would each exterior angle be if its regular": "math"}
    off-topic: ["done!! finally", "whats the difference between a simile and a metaphor"]
  - turns:
      - ["git says CONFLICT (content) in main.py and now my file is full of <<<<<<< things, did I break it? group project and I'm panicking", "computer science", "Nothing is lost. Two people changed the same lines, and Git is showing you both versions.\n\n1. Edit the file to keep the code that you want.\n2. Delete the `<<<<<<<`, `=======` and `>>>>>>>` lines.\n3. Run `git add main.py`, then `git commit`."]
      - ["phew ok", "default", "It gives everyone a fright the first time!"]
    follow-ups: ["which half is mine, the top or the bottom", "did all three steps and now it says rejected, non-fast-forward"]
    stays: "computer science"
    switches: {"How do I find the determinant of a 3x3 matrix?": "math", "What triggered the Russian Revolution in February 1917?": "history"}
    off-topic: ["what's a cheap meal I can make for four housemates", "you're more patient than my lecturer haha"]
  - turns:
      - ["simultaneous equations help 2x+y=11 and x-y=1", "math", "Add the two equations, so that y cancels:\n\n(2x + y) + (x - y) = 11 + 1\n\nThat gives 3x = 12, so x = 4. Now put that into either equation. What do you get for y?"]
    follow-ups: ["3?", "why are u allowed to just add them tho"]
    switches: {"also got hw on why henry viii broke with rome": "history", "whats the difference between mass and weight": "physics"}
    off-topic: ["what does osmosis mean", "ugh im so tired"]
  - turns:
      - ["Why does my function remember old values?\n```python\ndef add(x, items=[]):\n    items.append(x)\n    return items\n```", "computer science", "The default list is made once, when the function is defined, so every call shares it. Use `None` instead:\n\n```python\ndef add(x, items=None):\n    if items is None:\n        items = []\n    items.append(x)\n    return items\n```"]
    follow-ups: ["That seems like a terrible design. Why did they do it that way?", "changed it and now I only ever get one thing back"]
    switches: {"How do I integrate x e^x by parts?": "math", "What was the Meiji Restoration?": "history"}
    off-topic: ["Which desk chair is good for a bad back?", "Nice, thanks a lot"]
  - turns:
      - ["what was the scramble for africa", "history", "It was the rapid seizure of most of Africa by European powers between about 1881 and 1914. They wanted raw materials, markets and prestige, and the Berlin Conference of 1884-85 set rules for their claims with no Africans present. Only Ethiopia and Liberia remained independent."]
    follow-ups: ["how did those two manage it", "can u make that into 4 bullet points for a flashcard"]
    switches: {"how do u work out the nth term of 5, 9, 13, 17": "math", "what is a for loop": "computer science"}
    off-topic: ["what do meerkats eat", "how do i ask for an extension without sounding lazy"]
  - turns:
      - ["We did a pendulum practical and I got g = 11.2, which is obviously off. The string was 0.80 m and I timed one swing with my phone.", "physics", "Timing one swing is the likely problem. The period should be about 1.8 s, and an error of just 0.1 s shifts g by over 10%, since g = 4π²L/T². Time twenty swings and divide. Also, where did you measure the length to?"]
    follow-ups: ["to the top of the bob, is that wrong?", "Redid it, 36.1 s for twenty"]
    switches: {"Who were the Medici and how did they get so powerful?": "history", "How do I read a CSV file in Python?": "computer science"}
    off-topic: ["What colour does universal indicator go in vinegar?", "I left my lab coat on the bus lol"]
  - turns:
      - ["what's the difference between a metaphor and a simile", "default", "A simile compares using 'like' or 'as': 'Her voice was like honey.' A metaphor says that one thing is another: 'Her voice was honey.' Want to try spotting a few?"]
    follow-ups: ["yeah go on", "so which one is 'the classroom was a zoo'"]
    switches: {"how do I find the circumference if the diameter is 14": "math", "why did the suffragettes go on hunger strike": "history"}
    off-topic: ["how do you say library in spanish", "whats a good name for a hamster"]
  - turns:
      - ["Explain the Monty Hall problem, I refuse to believe it", "math", "Your first pick is right 1 time in 3. The host, who knows where the car is, then opens a losing door.\n\n| First pick | Stay | Switch |\n|---|---|---|\n| Car | win | lose |\n| Goat A | lose | win |\n| Goat B | lose | win |\n\nSwitching wins in two cases out of three."]
    follow-ups: ["No. There are two doors left so it's fifty fifty", "What if he didn't know and just opened one at random?"]
    switches: {"How do I seed the random number generator in C++?": "computer science", "Why did America bring in Prohibition?": "history"}
    off-topic: ["Any good quiz shows on Netflix?", "Do goats make good pets?"]
  - turns:
      - ["How close did the Cuban Missile Crisis come to war?", "history", "Very close. On 27 October 1962 a U-2 was shot down over Cuba, and US ships dropped practice charges near a Soviet submarine that carried a nuclear torpedo. Khrushchev agreed to withdraw the missiles the next day."]
      - ["how does a nuclear chain reaction actually work", "physics", "A neutron splits a uranium-235 nucleus, releasing energy and two or three more neutrons. If on average more than one of those splits another nucleus, the reaction grows. A reactor holds that average at exactly one, using control rods."]
    follow-ups: ["what are those made of and how do they stop it", "but where does all that energy come from in the first place"]
    switches: {"going back to Cuba, what did Kennedy give up in return?": "history", "solve 2^n = 4096": "math"}
    off-topic: ["Is Havana nice for a holiday?", "wow ok, scary"]
  - turns:
      - ["i dont understand database normalisation at all, exam is thursday", "computer science", "The aim is to store each fact once.\n\n- **1NF:** one value in each cell.\n- **2NF:** every other column depends on the whole key.\n- **3NF:** no non-key column depends on another non-key column.\n\nShall we work through a messy table together?"]
      - ["sorry my cat just walked on the keyboard", "default", "No harm done! Ready when you are."]
    follow-ups: ["ok yes lets do the messy one", "what did u mean by the whole key"]
    stays: "computer science"
    switches: {"i also have to revise completing the square": "math", "whats specific heat capacity": "physics"}
    off-topic: ["why do cats purr", "is it bad to pull an all nighter"]
  - turns:
      - ["if im in a lift and the cable snaps can i survive by jumping at the last second", "physics", "Sadly not. After falling 20 m you'd be moving at about 20 m/s, and a good jump takes only about 3 m/s off that. You would still hit at around 17 m/s. Real lifts have several cables and automatic brakes."]
    follow-ups: ["what if i had superhuman legs", "would i be floating on the way down"]
    switches: {"what happened at the siege of leningrad": "history", "how do i convert 0.375 into a fraction": "math"}
    off-topic: ["how do i get over claustrophobia", "haha youre funny"]
  - turns:
      - ["I have to write 1500 words on why the Weimar Republic failed. My thesis is that it was all down to hyperinflation.", "history", "That will be hard to defend, because hyperinflation peaked in 1923 and the republic lasted another decade. Most historians give more weight to the Depression, rule by decree and the conservatives who backed Hitler in 1933. You could argue that 1923 weakened trust, which the later crisis destroyed."]
      - ["ok how would I structure that", "history", "1. Introduction and thesis\n2. The crisis of 1923\n3. The fragile recovery\n4. The Depression and presidential rule\n5. The deals of January 1933\n\nWhich section do you feel least sure of?"]
    follow-ups: ["probably 3, we skipped it in class", "My teacher wants a counterargument in there too"]
    switches: {"If prices double every 4 days, by what factor do they rise in 28 days?": "math", "What's the difference between RAM and cache?": "computer science"}
    off-topic: ["How do I add page numbers in Word?", "When do you use the dative in German?"]
  - turns:
      - ["differentiate ln(3x^2+1)", "math", "Use the chain rule. The outer function gives 1/(3x² + 1) and the inner one gives 6x, so the result is **6x/(3x² + 1)**."]
      - ["and the second derivative", "math", "By the quotient rule it is [6(3x² + 1) - 6x · 6x]/(3x² + 1)², which simplifies to **(6 - 18x²)/(3x² + 1)²**."]
    follow-ups: ["the back of the book has 6(1-3x^2) on top, who's right", "slower pls, you lost me at the square brackets"]
    switches: {"why does a capacitor block DC": "physics", "what does git rebase do": "computer science"}
    off-topic: ["what's a covalent bond", "finally done, thank u"]
  - turns:
      - ["My C program segfaults when I run `char *s = \"hello\"; s[0] = 'H';`", "computer science", "`s` points to a string literal, which usually lives in read-only memory, so writing to it is undefined behaviour. Make your own copy with an array:\n\n```c\nchar s[] = \"hello\";\ns[0] = 'H';\n```\n\nDo you need the string to grow later?"]
    follow-ups: ["yeah I want to stick the user's name on the end", "weird, it ran fine on my friend's machine"]
    switches: {"Prove by induction that 1+2+...+n = n(n+1)/2": "math", "What is the Doppler effect?": "physics"}
    off-topic: ["How do I get a stain out of a white hoodie?", "are you the same bot I talked to yesterday"]
  - turns:
      - ["what is terminal velocity", "physics", "It is the steady speed that a falling object reaches when air resistance equals its weight. The net force is then zero, so it stops accelerating."]
      - ["now bio. how does photosynthesis work", "default", "Plants use light to turn carbon dioxide and water into glucose and oxygen. It happens in the chloroplasts, where chlorophyll captures the light. The plant uses the glucose for respiration or stores it as starch."]
    follow-ups: ["so what do they do at night", "how would you test a leaf for that last thing"]
    switches: {"back to the falling thing, what happens to the forces when a parachute opens": "physics", "who was mansa musa": "history"}
    off-topic: ["what should i get my sister for her bday", "k thx"]
  - turns:
      - ["Helping my son with this and I'm embarrassed to say I'm stuck. A coat costs £68 after a 20% reduction, what was the original price? I added 20% and got £81.60.", "math", "That is a very common slip. The 20% was taken from the original price, so £68 is 80% of it. Then 10% is £8.50, and 100% is **£85**. Check: 20% of £85 is £17, and 85 - 17 = 68."]
    follow-ups: ["How would I explain that to a twelve year old?", "The next one is a bike, £230 after going UP 15%. Same idea?"]
    switches: {"He also has to find out why the Spanish Armada failed": "history", "And what's the difference between series and parallel circuits?": "physics"}
    off-topic: ["How much screen time is reasonable at his age?", "You're a lifesaver"]
  - turns:
      - ["did samurai really follow bushido or is that a myth", "history", "Partly a myth. Warrior houses had their own codes, but medieval samurai often changed sides and fought for land. The ideal was largely written down in the peaceful Edo period, then popularised by Nitobe Inazo in 1900."]
      - ["huh, cool", "default", "Glad you found it interesting!"]
    follow-ups: ["so what did they do all day when there was no fighting", "why did that guy want to popularise it"]
    stays: "history"
    switches: {"why does a spinning top not fall over": "physics", "how do i center a div in css": "computer science"}
    off-topic: ["recommend me an anime", "how do you make miso soup"]
  - turns:
      - ["What's a dot product?", "math", "Multiply matching components and add them: (1, 2) · (3, 4) = 11. It also equals |a||b|cos θ, so it shows how far two vectors point the same way."]
      - ["How much work does a 50 N force do pulling a sledge 10 m at 60 degrees?", "physics", "Only the part of the force along the motion does work: W = Fd cos θ = 50 × 10 × 0.5 = **250 J**."]
      - ["How do I loop over two lists at once in Python?", "computer science", "Use `zip`, which pairs the items up:\n\n```python\ntotal = 0\nfor a, b in zip([1, 2], [3, 4]):\n    total += a * b\nprint(total)\n```\n\nIt takes one pass and no extra list."]
    follow-ups: ["What happens if one is longer than the other?", "can it be done in one line"]
    switches: {"For the sledge, what if there's 10 N of friction as well?": "physics", "Now explain the cross product of two vectors": "math"}
    off-topic: ["Where's a cheap place to go skiing?", "What is a tariff?"]
  - turns:
      - ["why does metal feel colder than wood if theyre both room temp", "physics", "Your skin senses how fast it loses heat. Metal conducts heat away much faster than wood, so it feels colder at the same temperature. Here's a puzzle: on which would an ice cube melt first?"]
    follow-ups: ["the wood cos its warmer?", "is it the other way round in a sauna then"]
    switches: {"what was life like for kids in victorian workhouses": "history", "whats the interquartile range of 2 4 4 7 9 12 15": "math"}
    off-topic: ["why do we get hiccups", "gtg dinner"]
  - turns:
      - ["hiya", "default", "Hi! What are you studying today?"]
      - ["what was the silk road", "history", "It was a network of trade routes linking China with Central Asia, India and the Mediterranean from about the second century BC. Silk, horses and spices moved along it, and so did religions and disease. Few merchants travelled the whole way. I can go into the goods, the people or its decline."]
    follow-ups: ["the decline", "wait so what about marco polo, didnt he"]
    switches: {"how does DNS find a website": "computer science", "what do the angles in a hexagon add up to": "math"}
    off-topic: ["how are oxbow lakes formed", "can i wash a wool jumper in the machine"]
  - turns:
      - ["whats dynamic programming, in normal words", "computer science", "It means saving the answers to small subproblems so that you never solve one twice.\n\n```python\nfrom functools import cache\n\n@cache\ndef fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)\n```\n\nThis cuts the running time from exponential to linear."]
      - ["what does the @ line do", "computer science", "It is a decorator. It wraps `fib` so that each result is stored in a dictionary and looked up on later calls."]
    follow-ups: ["we're not allowed imports in the test, redo it without", "tried 5000 and it blew up with a huge red message"]
    switches: {"what led to the partition of Ireland": "history", "how do lasers work": "physics"}
    off-topic: ["what should I wear to an internship interview", "makes sense now, cheers"]
  - turns:
      - ["What does a p-value of 0.03 actually mean?", "math", "If the null hypothesis were true, you'd see a result at least this extreme about 3% of the time. It is not the chance that the null is true."]
      - ["so is it significant", "math", "At the 5% level, yes; at the 1% level, no. You should choose the level before seeing the data."]
      - ["ok ta", "default", "Any time."]
      - ["which test do I use to compare the mean scores of two groups?", "math", "Usually a t-test. Use the paired version if the same people were measured twice, and Welch's if the groups are independent. How was your data collected, and how large are the groups?"]
    follow-ups: ["two different classes, 14 in one and 19 in the other", "there's one kid who got zero, will that mess it up?"]
    switches: {"What did Florence Nightingale do in the Crimean War?": "history", "why is my while loop in Java never ending": "computer science"}
    off-topic: ["Summarise Pavlov's dog experiment", "How do I cite a website in APA?"]

support:
  - turns:
      - ["ordered a desk lamp on the 3rd and the tracking has said 'label created' ever since", "shipping", "Sorry about the wait. That status usually means that the carrier hasn't scanned the parcel yet. I can't see your order, but the link in your dispatch email has the latest update. How many working days has it been?"]
    follow-ups: ["six, seven if you count today", "thats the link im looking at!! it hasnt moved"]
    switches: {"what kind of bulb does that lamp take, and do you sell them": "products", "just get me an actual person please": "human"}
    off-topic: ["whats a good colour to paint a small office", "alright ta"]
  - turns:
      - ["Hi, I'm moving house on the 20th and I've just realised the bookcase I ordered might turn up after I've gone. What can I do?", "shipping", "If it hasn't been dispatched, the address can often still be changed. Write to support@example.com straight away with your order number and the new address. If it has already left, the carrier's tracking page may let you redirect it."]
      - ["It left yesterday apparently", "shipping", "Then open the tracking link and look for an option such as **Manage delivery**. Carriers often let you:\n\n- choose another day\n- leave it with a neighbour\n- collect it from a depot"]
    follow-ups: ["I don't drive so the third one is no good to me", "What happens if they try and nobody's living there?"]
    switches: {"I need the invoice reissued in my company's name": "billing", "Are you open on the bank holiday Monday?": "hours"}
    off-topic: ["How do I defrost a freezer quickly before a move?", "Know any good pubs in Leeds?"]
  - turns:
      - ["is the cast iron pan ok on induction", "products", "Cast iron generally works well on induction because it is magnetic. Check the product's page for the base size, so that it matches your hob."]
      - ["great. can u send to the Isle of Man", "shipping", "I can't confirm destinations from here, but checkout shows the delivery options once you enter your postcode. Islands sometimes take longer. Do you need it by a particular date?"]
    follow-ups: ["ideally before the 14th, its for my dads birthday", "will it be extra because of the ferry"]
    switches: {"does the pan come pre seasoned or with a lid": "products", "can i split the payment over two cards": "billing"}
    off-topic: ["how long do you rest a steak", "who won the TT this year"]
  - turns:
      - ["the driver's photo shows my box outside a green door. my door is white", "shipping", "I'm sorry, it sounds as if it went to the wrong house. Save the photo and see whether a neighbour has a green door. If you can't find it, write to support@example.com today with your order number."]
      - ["ok thanks will have a look", "default", "You're welcome. Good luck!"]
    follow-ups: ["walked the whole street, no green door anywhere", "found the house but they say they never saw it. now what"]
    stays: "shipping"
    switches: {"i want to file an official complaint with a manager": "human", "how do i change the mobile number on my profile": "account"}
    off-topic: ["its absolutely chucking it down out here", "how do i stop my dog barking at the door"]
  - turns:
      - ["The blender I got from you in March has started leaking from the bottom and smells of burning", "returns", "I'm sorry about that. Please unplug it and stop using it. Take a photo of the leak and write to support@example.com with your order number, as it may be covered by the warranty. Would you prefer a repair, a replacement or a refund?"]
    follow-ups: ["A new one, as long as it's not going to do the same thing", "I threw the box out months ago, does that matter?"]
    switches: {"Which of your food processors is best for making nut butter?": "products", "I can't get into my account to find the order number, it says wrong password": "account"}
    off-topic: ["Can you freeze smoothies?", "Many thanks, you've been very helpful"]
  - turns:
      - ["got two left boots in the box lol", "returns", "Oh no, sorry about that! Keep the packaging and take a photo of both boots. Then write to support@example.com with your order number to start an exchange."]
      - ["do i have to pay to post them back", "returns", "I can't confirm the postage terms here, so ask for a prepaid label in your email and say that the wrong item was sent. Wait for the reply before you post anything."]
    follow-ups: ["i dont have a printer", "both of them or just the one?"]
    switches: {"do you sell wool socks in a size 11": "products", "what time do you lot close on fridays": "hours"}
    off-topic: ["tbf i do dance like i have two left feet", "how high is ben nevis"]
  - turns:
      - ["My aunt gave me a cardigan from your shop and it's really not me. Tags are still on. I don't have a receipt and I'd rather she didn't find out.", "returns", "That's understandable. Write to support@example.com, say that it was a gift, and ask whether an exchange or store credit is possible without contacting the buyer. Was there a gift note or a packing slip in the parcel?"]
    follow-ups: ["There's a little slip with a barcode but no price on it", "She bought it back in November though. Have I left it too long?"]
    switches: {"How do I set up an account with you?": "account", "Your homepage keeps reloading itself on my iPad": "technical"}
    off-topic: ["Could you write her a thank-you note for me?", "Is knitting hard to learn?"]
  - turns:
      - ["where's my mirror, it was due monday", "shipping", "Sorry that it's late. The tracking link in your dispatch email should show a new estimate. If it hasn't updated, write to support@example.com with your order number."]
      - ["never mind it just came. and theres a massive crack across it", "returns", "I'm sorry. Please take care with the glass, keep the packaging, and photograph both the mirror and the box. Send the photos to support@example.com with your order number, and say whether you'd like a refund or a replacement."]
    follow-ups: ["money back. not going through this again", "you seriously expect me to keep broken glass in the house with a toddler?"]
    switches: {"the shelf from the same order still hasnt been dispatched, when is that coming": "shipping", "i want a supervisor to phone me": "human"}
    off-topic: ["is the seven years bad luck thing real", "how do i get a splinter out"]
  - turns:
      - ["theres a 9.99 from you on my statement every month and i have no idea what its for", "billing", "A repeating amount is usually a subscription, sometimes one that began as a trial. I can't see your payments, but you can search your email for a confirmation from around the first charge. When did they start?"]
    follow-ups: ["looks like june, so five of them now", "i never agreed to that, make it stop"]
    switches: {"also quit sending me marketing emails": "account", "whats the status of order 77310, has it shipped": "shipping"}
    off-topic: ["how do i improve my credit score", "ok cheers bye"]
  - turns:
      - ["Tried to use WELCOME15 and it says not valid for this basket", "billing", "Codes often have conditions, such as:\n\n- a minimum spend\n- first orders only\n- no sale items or gift cards\n\nWhat's in your basket?"]
      - ["two towels and a bath mat, mat is reduced", "billing", "The reduced mat may be the cause. Remove it and enter the code again. If it still fails, check the terms in the email that the code came in."]
    follow-ups: ["That did it, but it only took off 10%, not 15", "and if I put the mat back in afterwards will I lose it?"]
    switches: {"Are the towels 100% cotton?": "products", "How much is next day delivery?": "shipping"}
    off-topic: ["How do I get limescale off a shower screen?", "Are you a fan of Mondays?"]
  - turns:
      - ["when are you open", "hours", "Example Shop is open Monday to Friday, 9:00 to 17:00. You can write to support@example.com at any time."]
      - ["Our finance team rejected your invoice because it has no purchase order number on it, and they won't release payment until it does.", "billing", "You can ask for a corrected copy by writing to support@example.com. Include the invoice's date and amount, and the PO number that should appear. Does anything else on it need changing?"]
    follow-ups: ["Yes, it should say Harlow & Finch Ltd rather than my own name", "Will we be penalised if this pushes us past the due date?"]
    switches: {"One of the six chairs had a bent leg and we'd like it replaced": "returns", "Will you be open between Christmas and New Year?": "hours"}
    off-topic: ["Suggest an icebreaker for a team away day", "Do you have any internships going?"]
  - turns:
      - ["payment failed 3 times but my bank app shows 3 pending amounts??", "billing", "Those are most likely temporary authorisations, which your bank releases when a payment doesn't complete. Please don't try again for now. If any of them settles, write to support@example.com with its date and amount."]
      - ["oh ok thank god", "default", "Glad that helps! Let me know if you need anything else."]
    follow-ups: ["how long till they drop off tho, rent goes out friday", "hang on one of them just changed to completed"]
    stays: "billing"
    switches: {"is the grey duvet set still available in king size": "products", "the app has gone totally white and wont open now": "technical"}
    off-topic: ["nearly had a heart attack lol", "whats a good side hustle for students"]
  - turns:
      - ["got an email saying someone signed in from Brazil. i live in Hull", "account", "Please act on it now:\n\n1. Go to our site directly, without using links in the email, and change your password.\n2. Change it anywhere else that you use it.\n3. Turn on two-factor authentication.\n\nCan you still sign in?"]
    follow-ups: ["yeah im in but the name on it isnt mine anymore", "i already clicked the link in it, is that bad"]
    switches: {"theres a 240 quid charge from you on my visa i dont recognise": "billing", "can i speak to a member of staff rather than a bot": "human"}
    off-topic: ["whats the population of brazil", "how do i bleed a radiator"]
  - turns:
      - ["I changed phones and my authenticator codes were on the old one, so I'm stuck at the second step of logging in", "account", "If you saved backup codes when you set it up, enter one of those instead. If you still have the old phone, its authenticator should work without a SIM. Do you have either?"]
      - ["no, traded it in", "account", "Then write to support@example.com from the address on the account and ask for two-factor authentication to be reset. I can't verify your identity in this chat."]
    follow-ups: ["That was my old work address, I left there last year", "Could I just make a new one and have everything moved over?"]
    switches: {"Do you have a case that fits the Pixel 9?": "products", "Meanwhile my parcel's been sitting at the depot for five days, can it be redelivered?": "shipping"}
    off-topic: ["Which mobile network has the best coverage in Wales?", "Fair enough. Have a good weekend"]
  - turns:
      - ["My mother passed away last month and I'm sorting out her things. She had an account with you and I would like it closed and her details removed.", "account", "I'm very sorry for your loss. Please write to support@example.com, from her email address if you have access to it, and ask for the account and its data to be deleted. If you don't, give the address that she used and explain the situation."]
    follow-ups: ["Will they need to see the death certificate?", "She had two addresses and I'm not sure which she used."]
    switches: {"There's also an unopened kettle she bought from you. Can it be sent back for a refund?": "returns", "Is there a telephone number? I'd prefer to talk to someone.": "human"}
    off-topic: ["Which charities collect furniture?", "That's kind of you, thank you."]
  - turns:
      - ["looking for a tent for me my partner and a labrador, mostly summer weekends", "products", "With a large dog, a three- or four-person tent will be more comfortable than a two-person one. Look for:\n\n- a **porch** for wet paws\n- a **tough groundsheet**\n- **mesh vents** for warm nights\n\nWill you be carrying it far, or camping next to the car?"]
    follow-ups: ["car mostly, and we'd like to be able to stand up in it", "anything like that under 200?"]
    switches: {"do you deliver to pickup lockers": "shipping", "do you take klarna or apple pay": "billing"}
    off-topic: ["how do i remove a tick from a dog", "will it be sunny in cornwall this weekend"]
  - turns:
      - ["the filters on your site dont do anything when i tick them", "technical", "Try reloading the page, then opening it in a private window. If the filters work there, a browser extension is the likely cause."]
      - ["private window worked. so im torn between the burr grinder and the blade one, which is better", "products", "A burr grinder gives an even grind that you can adjust, which matters most for espresso and pour-over. A blade grinder is usually cheaper and smaller, but less consistent. How do you make your coffee?"]
    follow-ups: ["french press, occasionally a moka pot", "which is quieter? im up at 5 and the walls are thin"]
    switches: {"ugh now the site is throwing a 502 bad gateway even in the private window": "technical", "if i dont get on with it can i return it after using it once": "returns"}
    off-topic: ["how much caffeine is safe in a day", "write me a limerick about mornings"]
  - turns:
      - ["Is the kids' balance bike suitable for a 2 year old?", "products", "It depends more on leg length than on age. The lowest seat height, shown on the product's page, should be a little below your child's inside leg measurement."]
      - ["she's 33cm inside leg", "products", "Then look for a minimum seat height of about 30 cm, so that her feet sit flat with her knees slightly bent. A light frame helps a lot at that size."]
      - ["does it come assembled", "products", "I don't have that detail, but the product's page should say. Balance bikes often need just the handlebar and seat fitted. Does she have a helmet yet?"]
    follow-ups: ["no not yet, what should I be looking for", "The page says 4.8kg, is that too much for her?"]
    switches: {"If I order tonight will it get here by Saturday?": "shipping", "I've forgotten which username I registered with": "account"}
    off-topic: ["Any tips for potty training?", "Brilliant, she's going to be thrilled"]
  - turns:
      - ["since yesterday your app just shows the logo and a spinning circle forever", "technical", "Sorry about that. Try these in order:\n\n1. Force-close the app and reopen it.\n2. Switch between Wi-Fi and mobile data.\n3. Check your app store for an update.\n\nWhich phone are you using?"]
    follow-ups: ["samsung a54", "did all that already, no difference. if i reinstall do i lose my wishlist"]
    switches: {"i was only trying to check when my rug is being delivered, order 55102": "shipping", "i need to put my new debit card on my subscription before it renews": "billing"}
    off-topic: ["whats 18 times 47", "seen any good series lately"]
  - turns:
      - ["agent", "human", "To reach a person at Example Shop, write to support@example.com, with your order number if you have one. We answer Monday to Friday, 9:00 to 17:00."]
      - ["fine, maybe you can help. the smart plug wont connect to your app, it gets to 90% then says timeout", "technical", "Many smart plugs only work on 2.4 GHz Wi-Fi. Connect your phone to that band, move the plug near the router and try pairing again. What is the light on the plug doing?"]
      - ["flashing blue", "technical", "That usually means that it's still in pairing mode. Check that the app has permission to use Bluetooth and the local network, turn off any VPN, and try once more."]
    follow-ups: ["where do i find that on an iphone", "ok it got further this time but now its solid red and says E04"]
    switches: {"forget it, i want to send the thing back and get refunded": "returns", "is anyone working there on saturday mornings, what are the hours": "hours"}
    off-topic: ["who invented the light bulb", "whats a quick dinner with mince"]
  - turns:
      - ["tracking has said 'label created' for 6 days now whats going on", "shipping", "Sorry for the wait. That status usually means the carrier hasn't scanned the parcel yet. I can't see your order, so please send the order number to support@example.com and the team can chase it. Do you need it by a particular date?"]
    follow-ups: ["yeah saturday, its for a wedding", "so it hasnt even left the building??"]
    switches: {"also i need a vat invoice for it": "billing", "just get me an actual person": "human"}
    off-topic: ["what do i write in a wedding card", "fine thanks"]
  - turns:
      - ["I'm after a tent for two adults and a dog, mostly weekends away", "products", "A three-person tent will give the dog some room. Look for:\n\n- **A porch** for wet gear\n- **A tough groundsheet** that stands up to claws\n- **Two doors**, so nobody climbs over anyone\n\nWill you carry it far, or camp beside the car?"]
    follow-ups: ["By the car nearly always", "My husband is 6 foot 5, does that change anything?"]
    switches: {"Do you deliver to the Isle of Man?": "shipping", "I can't remember the password for my account": "account"}
    off-topic: ["Which beaches in Cornwall allow dogs?", "How do I remove a tick?"]
  - turns:
      - ["The blender I got from you in March has started leaking from the bottom", "returns", "I'm sorry about that. Please stop using it and take a photo of the leak. It may be covered by the warranty, so send the photo and your order number to support@example.com. Would you prefer a repair, a replacement or a refund?"]
    follow-ups: ["just a new one please", "I threw the box out ages ago, is that a problem"]
    switches: {"Do you sell a hand whisk as well?": "products", "What hours are you open on Friday?": "hours"}
    off-topic: ["Got a recipe for leek soup?", "Lovely, have a good day"]
  - turns:
      - ["theres a 9.99 from you on my statement every month and i never signed up for anything", "billing", "A fixed monthly amount usually means a subscription, sometimes one that began as a free trial. I can't see your payments, so send the dates and amounts to support@example.com to have them checked. When did the first one appear?"]
    follow-ups: ["looks like last october", "i never did any trial, thats what im telling you"]
    switches: {"your app shows a white screen every time i open it": "technical", "i want to file a formal complaint with a manager": "human"}
    off-topic: ["which bank has the best savings rate", "do you ever get bored"]
  - turns:
      - ["Got a new phone and my authenticator codes are gone so I can't get in", "account", "Try these in order:\n\n1. Use a backup code, if you saved any.\n2. If you still have the old phone, transfer the codes from its authenticator.\n3. Otherwise, write to support@example.com from the address on the account."]
    follow-ups: ["traded the old one in already", "Where would I have saved those? What do they look like?"]
    switches: {"Meanwhile, has order 77310 been dispatched?": "shipping", "Do you have cases that fit a Pixel 8?": "products"}
    off-topic: ["How do I move my WhatsApp chats over?", "ok will do, ta"]
  - turns:
      - ["checkout page just spins forever", "technical", "Sorry about that. Try a private window first, then turn off any ad blocker for our site. Which browser and device are you using?"]
      - ["firefox on a windows laptop", "technical", "Thanks. Firefox's tracking protection can block parts of a page. Click the shield beside the address bar, turn it off for this site and reload. Does that help?"]
    follow-ups: ["nope same thing", "i dont see any shield"]
    switches: {"do you take amex": "billing", "how much is next day delivery": "shipping"}
    off-topic: ["whats the score in the cricket", "write me a cover letter for a barista job"]
  - turns:
      - ["can you help me write a best man speech", "default", "I'm afraid that's outside what I can do here. I can help with Example Shop orders, returns, billing, accounts and products."]
    follow-ups: ["oh come on, just the opening line", "not even one joke about the groom?"]
    switches: {"fine. do you stock silver cufflinks": "products", "the shirt i bought is too small, i need to exchange it": "returns"}
    off-topic: ["how do i tie a bow tie", "never mind, bye"]
  - turns:
      - ["I ordered a desk lamp last night and have just realised it's going to my old flat. I moved out in June and I don't know the people who live there now.", "shipping", "Please email support@example.com straight away with the order number and the right address. If it hasn't been dispatched, the team may be able to change it. Otherwise, the tracking link may let you redirect it."]
      - ["Thanks so much", "default", "You're welcome!"]
    follow-ups: ["Oh no, I've just had a message saying it's on its way. What now?", "Could I have it redirected to my office instead?"]
    stays: "shipping"
    switches: {"How do I change the surname on my profile?": "account", "What kind of bulb does that lamp take?": "products"}
    off-topic: ["How do I register to vote after moving?", "What paint colour makes a room look bigger?"]
  - turns:
      - ["are the trail runners good for wide feet", "products", "I don't have the width details, but the product page should have a size chart. Measure your foot at its widest point and compare."]
      - ["i bought the road ones last week and they pinch, can i send them back", "returns", "You can ask for a return by sending the order number to support@example.com. Say whether you'd like a refund or another size. Have they been worn outside?"]
    follow-ups: ["only once round the block", "who pays the postage for that"]
    switches: {"back to the trail ones, what colours do they come in": "products", "can i pay with klarna next time": "billing"}
    off-topic: ["how do i train for a 10k", "whats best for blisters, pop or leave"]
  - turns:
      - ["WELCOME15 isnt working", "billing", "Sorry about that. Codes often fail because of a minimum spend, excluded sale items or a first-order limit. What message do you see when you enter it?"]
    follow-ups: ["'not valid for this basket'", "the email didnt say anything about a minimum"]
    switches: {"how do i unsubscribe from all your marketing emails": "account", "is the green raincoat coming back in stock": "products"}
    off-topic: ["whats the tallest building in the world", "meh ok"]
  - turns:
      - ["are you open on easter monday", "hours", "Example Shop is open Monday to Friday, 9:00 to 17:00. You can write to support@example.com at any time."]
      - ["I got an email saying someone signed in from another country, wasn't me", "account", "Please act now:\n\n1. Go to our site directly, without using links in that email.\n2. Change your password.\n3. Change it anywhere else you use it.\n4. Turn on two-factor authentication.\n\nCan you still sign in?"]
    follow-ups: ["yes im in, doing it now", "I already clicked the link, is that bad"]
    switches: {"Is there a number I can ring to speak to someone?": "human", "I need a copy of the receipt for my May order": "billing"}
    off-topic: ["When do the clocks go forward?", "What's a good hot cross bun recipe?"]
  - turns:
      - ["since the update the app wont find my smart scale", "technical", "Let's try the simple things first:\n\n1. Check that the app still has Bluetooth permission.\n2. Take the scale's batteries out for ten seconds.\n3. Pair it again from inside the app.\n\nDon't reinstall yet, as that could erase readings that haven't synced."]
    follow-ups: ["did all 3, it shows up for a sec then vanishes", "where do i find the first one on a samsung"]
    switches: {"wheres the yoga mat i ordered on the 3rd": "shipping", "i want to stop my premium plan renewing": "billing"}
    off-topic: ["how much protein should i eat a day", "sing me a song"]
  - turns:
      - ["Courier left my parcel at a pickup point, how long do they hold it?", "shipping", "It varies by carrier, so check the tracking link or the card they left. Take ID when you collect it."]
      - ["whats a good place for lunch near manchester piccadilly", "default", "I can't recommend restaurants, sorry, but a maps app will show what's nearby. I'm happy to help with anything about Example Shop."]
    follow-ups: ["doesnt have to be fancy, just a sandwich", "what about somewhere for coffee then"]
    switches: {"about the parcel, can my wife collect it for me?": "shipping", "what time do you close tonight": "hours"}
    off-topic: ["are the trains on strike tomorrow", "alright cheers anyway"]
  - turns:
      - ["I ordered a set of six wine glasses and you've sent me tumblers. This is the second time something has been wrong and frankly I'm fed up.", "returns", "I'm sorry you received the wrong item. Please keep the packaging and photograph the glasses and the label on the box. Send those with your order number to support@example.com, and say whether you want an exchange or a refund."]
      - ["Refund. How long will it take?", "returns", "I can't give a date, but the team can confirm one when they accept the return. Refunds normally go back to the way you paid."]
    follow-ups: ["Why should I have to trek to the post office for your mistake?", "Two of them are chipped too, now that I look. Should I mention that?"]
    switches: {"I'd like to speak to whoever is in charge.": "human", "Please close my account and erase my details.": "account"}
    off-topic: ["What wine goes with salmon?", "How do I get candle wax out of a tablecloth?"]
  - turns:
      - ["whats the difference between the 2 air purifiers you sell", "products", "I don't have their specifications here, but compare the clean air delivery rate, the noise level and the cost of filters on each page. How big is the room, and what do you need it for?"]
      - ["bedroom, about 12 sq m, hay fever", "products", "For pollen, look for a HEPA filter. A smaller unit should be enough for that room, so choose whichever is quieter on its night setting."]
    follow-ups: ["one says 24db and the other 35, is that a big gap", "so the dearer one is a waste of money for me?"]
    switches: {"if i order today when would it get here": "shipping", "the photos on your site arent loading btw, just grey boxes": "technical"}
    off-topic: ["which antihistamine doesnt make you drowsy", "great, ty"]
  - turns:
      - ["Our finance team rejected your invoice because it has my name on it and not the company's", "billing", "You can ask for a corrected one. Send support@example.com the invoice number, the company's legal name and address, and its tax number if that should appear."]
      - ["Great, appreciate it", "default", "Happy to help!"]
    follow-ups: ["Oh and can they put our PO number on it too?", "Turns out the last three have the same problem. Can I do them all in one go?"]
    stays: "billing"
    switches: {"How do I set up a login for my colleague?": "account", "Do your standing desks come in walnut?": "products"}
    off-topic: ["How do I make a pivot table?", "Any ideas for a team away day?"]
  - turns:
      - ["hi there", "default", "Hello! How can I help?"]
      - ["do u send stuff to norway", "shipping", "Enter your address at checkout to see whether we deliver there and what it costs. International parcels can take longer because of customs. Is it for you or for someone else?"]
    follow-ups: ["for my aunt in bergen", "how much longer roughly"]
    switches: {"are the wool blankets machine washable": "products", "my visa card got declined just now": "billing"}
    off-topic: ["how do u say happy birthday in norwegian", "best month to see the northern lights?"]
  - turns:
      - ["my payment failed", "billing", "Check that the billing address matches your card, or try another method. Your bank can tell you why it was declined."]
      - ["worked now. can i change it to express delivery", "shipping", "Email support@example.com with the order number right away. It may be possible if it hasn't been dispatched."]
      - ["done thx", "default", "You're welcome!"]
      - ["now my order history page gives error 502", "technical", "That error comes from our side and is often brief. Wait a few minutes and reload, then try a private window. If it continues, send a screenshot to support@example.com. Does it happen on other pages?"]
    follow-ups: ["just that one, the rest are fine", "been 20 mins and its still doing it"]
    switches: {"bank app shows the failed payment went through as well, so ive paid double": "billing", "which courier do you use for express": "shipping"}
    off-topic: ["whats 12 stone in kg", "tell me a fun fact"]
  - turns:
      - ["My late father had an account with you and I'd like to have it closed. I don't know his password.", "account", "I'm very sorry for your loss. You don't need his password. Write to support@example.com with his name and the email address he used, and the team will explain what they need to close it. Do you have access to his email?"]
    follow-ups: ["No, I'm afraid not. Can I write from my own?", "Will they need to see the death certificate?"]
    switches: {"There's also an unopened kettle he bought last month. Can it be returned?": "returns", "I would rather talk to a member of staff, please.": "human"}
    off-topic: ["How do I apply for probate?", "Thank you for being so kind."]
  - turns:
      - ["let me talk to an agent", "human", "To reach a person at Example Shop, write to support@example.com, with your order number if you have one. We answer Monday to Friday, 9:00 to 17:00."]
      - ["ugh ok maybe u can help. got a jumper as a present and i hate it, can i swap it without the receipt", "returns", "It may be possible. Write to support@example.com with the order number, or whatever you know about the purchase, and ask for an exchange or store credit. Is it unworn, with the tags on?"]
    follow-ups: ["tried it on once but yeah theyre still attached", "will my nan find out if i do"]
    switches: {"have u got any black hoodies in medium": "products", "the sign up confirmation email never came": "account"}
    off-topic: ["is knitting hard to learn", "whats on tv tonight"]
