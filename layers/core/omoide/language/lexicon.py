"""The grammar words and irregular forms that search knows."""

_STOP_WORDS = """
a about above after again against all also am an and another any anything are as at be because been before
being below between both but by can cannot could did do does doing done down during each either else ever
few for from further had has have having he her here hers herself him himself his how i if in into is it
its itself just many me might more most much must my myself no nor not now of off oh ok okay on once only
onto or other our ours ourselves out over own please really same shall she should so some something such
than that the their theirs them themselves then there these they this those through to too under until up
upon us very was we were what whatever when where whether which while who whom whose why will with would
yeah yes yet you your yours yourself"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

_IRREGULAR = """
awake awoke awoken, beat beaten, become became, begin began begun, bend bent, bite bitten, bleed bled,
blow blew blown, break broke broken, breed bred, bring brought, build built, burn burnt, buy bought, catch
caught, choose chose chosen, come came, deal dealt, die died dying, dig dug, draw drew drawn, dream
dreamt, drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight
fought, find found, flee fled, fly flew flown flies, forget forgot forgotten, forgive forgave forgiven,
freeze froze frozen, get got gotten, give gave given, go goes went gone, grow grew grown, hang hung, hear
heard, hide hid hidden, hold held, keep kept, know knew known, lay laid, lead led, learn learnt, leave
left, lend lent, light lit, lose lost, make made, mean meant, meet met, overcome overcame, pay paid, ride
rode ridden, ring rang rung, rise risen, run ran, say said, see saw seen, seek sought, sell sold, send
sent, sew sewn, shake shook shaken, shoot shot, show shown, sing sang sung, sink sank sunk, sit sat, sleep
slept, slide slid, speak spoke spoken, spend spent, spin spun, stand stood, steal stole stolen, stick
stuck, sting stung, strike struck, swear swore sworn, sweep swept, swim swam swum, swing swung, take took
taken, teach taught, tear tore torn, tell told, think thought, throw threw thrown, understand understood,
wake woke woken, wear wore worn, weave wove woven, win won, write wrote written, child children, foot
feet, goose geese, half halves, knife knives, loaf loaves, man men, mouse mice, person people, shelf
shelves, tooth teeth, wife wives, wolf wolves, woman women, color colour colours, favorite favourite
favourites, gray grey, neighbor neighbour neighbours, center centre, theater theatre, mom mum moms mums,
flavor flavour flavours, license licence, pajamas pyjamas, yogurt yoghurt"""
BASE_FORMS = {form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms}

# Japanese words that are as often written in kana, or partly so. The spelling in kanji comes first.
_SPELLINGS = """
子供 子ども こども, 友達 友だち ともだち, 誕生日 たんじょうび, 御飯 ご飯 ごはん,
弁当 べんとう, 土産 みやげ, 障害 障がい 障碍, 怪我 ケガ, 風邪 カゼ, 癌 ガン, 鬱 うつ病,
喘息 ぜんそく ぜん息, 処方箋 処方せん, 眼鏡 めがね メガネ, 鞄 かばん カバン, 鍵 カギ,
財布 さいふ サイフ, 煙草 たばこ タバコ, 布団 ふとん, 椅子 イス, 携帯 ケータイ, 車 クルマ,
猫 ねこ ネコ, 犬 イヌ, 兎 うさぎ ウサギ, 桜 さくら サクラ, 魚 さかな,
卵 玉子 たまご タマゴ, 海老 えび エビ, 蟹 カニ, 鮭 サケ, 寿司 鮨 スシ, 蕎麦 ソバ,
餃子 ぎょうざ ギョーザ ギョウザ, 唐揚 からあげ から揚, 林檎 りんご リンゴ, 苺 いちご イチゴ,
蜜柑 みかん ミカン, 葡萄 ぶどう ブドウ, 人参 にんじん ニンジン, 玉葱 玉ねぎ たまねぎ タマネギ,
醤油 しょうゆ しょう油, 味噌 ミソ, 珈琲 コーヒー, 漫画 まんが マンガ, 綺麗 きれい キレイ,
美味 おいし, 可愛 かわい, 面白 おもしろ, 挨拶 あいさつ, 喧嘩 けんか ケンカ"""
IN_KANJI = {form: kanji for kanji, *forms in map(str.split, _SPELLINGS.split(",")) for form in forms}

# The rest are regular expressions.
KANJI_FILLERS = "私|僕|俺|自分|何"
CHINESE_FILLERS = "什[么麼]|怎[么麼]样?|哪[里裡儿个]?|[我你他她][们們]?的?|[吗嗎呢吧这這]"
# What hiragana starts with straight after another word: that word's ending, or a particle.
KANA_AFTER_A_WORD = """について | という | っ?てい?う | って | から | まで | より | など | [でにと]は | での
    | [しっいきぎちびみりえけげせべめれんわらかさ]{0,2}
      (?: (?:て|(?<=[んい])で)い?[るた]? | ま(?:した|せん|す) | たい | ない | った | んだ | [たる] )
    | きな | くな[るい] | でした | です | だった | する | し?い | [しりみきびけめれ][のはがに]
    | [はがをにのでともへやなだかねよ] |"""
KANA_PRONOUN = "うち[のでに]|(?:わたし|あなた|[こそあ]れ)[のはがも]?|[こそあど](?:の|んな)"
# Short endings count only where a word is left before them: さかな is not さ and かな.
KANA_ENDING = """(?x) (?: について | (?:[あな]り|し|い|み)?ま(?:した|せん|す) | でし(?:た|ょう) | ん?です
    | ん?だっ[たけ] | っけ | ってい?う? | という | し?てい?[るた] | して | ください | のこと
    | あった | [くぐ]らい
    | (?<!^.) (?: した | する | こと | [こそあど]れ | [そど]こ | どう | いつ | いく[つら] | とき | ところ
        | なに | なん[てだで]? | だれ | ある | いる(?!か) | ない | から | けど | よね | かな
        | [はがにのでとも] (?![かねよ]) ) ) [かねよ]? $"""
SMALL_TALK = r"""(?ix) \b(?: hi | hello | hey | morning | afternoon | evening | night | (?:good)?bye
    | see\ you(?:\ later|\ soon)? | thanks?(?:\ a\ lot)? | thx | cheers | sorry | lol | (?:ha){2,} | hm+ | wow
    | cool | nice | great | good | fine | perfect | awesome | lovely | sure | right | alright | yep | nope
    | got\ it | sounds | makes\ sense | no\ (?:problem|worries) | how(?:'s|\ is)\ it\ going
    | help(?:s|ful) )\b
    | こんにち[はわ] | こんばん[はわ] | (?:おはよう|ありがとう?)(?:ございま(?:す|した))? | おやすみ(?:なさい)?
    | お疲れ(?:さま|様)?(?:です|でした)? | よろしく(?:お願いします)? | 了解(?:です|しました)? | なるほど
    | (?:わ|分)か(?:った|りました) | 助か(?:った|りました) | お?元気(?:ですか)? | どうも | またね | いいね
    | はい | うん"""
