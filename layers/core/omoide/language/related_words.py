"""Everyday words that people put in place of each other. They only widen what a question looks for."""

import re
from functools import cache

from omoide.language.terms import KANJI, Word, content_words, words

# In each group, the words before a colon stand for each other. Those after it are kinds or signs of them.
_GROUPS = """
mother mom mommy 母 母親 ママ
father dad daddy 父 父親 パパ 親父
parent 両親 親 実家: mother mom father dad 母 父
husband hubby 夫 主人 旦那 | wife 妻 嫁 家内 奥様 | spouse partner 配偶者: husband wife girlfriend boyfriend
girlfriend boyfriend 恋人 彼氏 彼女 | child kid 子供: son daughter baby toddler 息子 娘 | son 息子 長男 次男
daughter 娘 長女 次女 | sibling 兄弟 姉妹: brother sister 兄 弟 姉 妹 | grandmother grandma granny nan 祖母
grandfather grandpa grandad 祖父 | family relative 家族 親戚: mom dad sister brother aunt uncle cousin grandma
friend buddy pal 友達 友人 親友 | colleague coworker 同僚 | boss manager supervisor 上司
marry wedding 結婚 入籍: husband wife engaged
birthday 誕生日: born
die death 死 他界: passed funeral 亡 葬式
job career profession occupation employer 仕事 職業 職場 会社: work hired 勤 働 | quit resign 退職 辞: notice
salary wage income 給料 収入 年収 | アルバイト バイト パート | university college uni 大学: degree campus
study 勉強: course class exam 試験 資格 | 部活 クラブ サークル: 部
home house apartment flat 家 自宅 住: マンション アパート 団地 戸建 | live address 住所: moved street 住 引越
hometown 故郷 地元 出身: grew
price cost 値段 価格 金額 費用: paid dollars 円
buy purchase 買 購入: ordered
gift present 贈 プレゼント: 土産 | car vehicle 車 自動車: drive 運転 | bike bicycle cycling 自転車 チャリ
phone mobile smartphone 携帯 スマホ: iphone android | computer laptop pc パソコン: macbook
password passcode pin combination 暗証番号 パスワード: code
trip travel vacation holiday journey 旅行 旅: visited flight abroad 観光 | hotel 宿 ホテル 旅館
pet animal ペット 動物 飼: dog puppy cat kitten rabbit hamster bird parrot fish horse 犬 猫
dog puppy pup 犬 | cat kitten kitty 猫
doctor gp physician 医者 医師 病院: hospital clinic | dentist 歯医者 歯科: tooth
medicine medication drug pill 薬: tablet prescribed dose mg | allergy アレルギー: intolerant 花粉症
illness sick ill disease health 病気 体調 持病: diagnosed doctor hospital pain 風邪 熱 入院
injury hurt 怪我: sprained twisted broke pain 骨折 捻挫 | weight 体重: kg lbs 太 痩
sleep 睡眠 寝 眠: nap insomnia
exercise workout fitness 運動: gym run yoga swim weights ジム 筋トレ 散歩
run jog ランニング ジョギング 走
sport スポーツ: football soccer basketball baseball tennis golf swimming skiing 野球 サッカー テニス 水泳
hobby pastime 趣味: enjoy passion ハマ | outdoor アウトドア: hiking camping fishing climbing キャンプ 登山 釣
music song 音楽 曲 歌: band album concert ライブ
instrument 楽器: guitar piano violin drums flute ピアノ ギター
movie film 映画 | television tv テレビ 番組: series episode ドラマ | book novel 本 小説 読書: read author
photo picture pic photograph 写真 | art artwork 絵 美術: painting drawing sculpture
food meal dish 料理 食事: cook eat dinner lunch recipe 食 | breakfast 朝食 朝飯 | lunch 昼食 昼飯 ランチ
dinner supper 夕食 夕飯 晩飯
dessert sweets 菓子 スイーツ デザート おやつ: cake cookies chocolate ケーキ チョコ
drink beverage 飲: coffee tea juice 茶 コーヒー | alcohol 酒: beer wine whisky ビール ワイン
vegetarian veggie vegan ベジタリアン: meat | restaurant レストラン 外食: cafe 店
clothes outfit 服 洋服: shirt dress jacket | shoes sneakers trainers 靴: boots
favorite 好物 好: love | dislike hate 嫌 苦手 | afraid scared fear 怖 恐怖 | cry tears 泣 涙
worry anxious stress 心配 不安 悩 | childhood 幼少: kid young 小学生 | 昔 以前: 若 学生 当時
"""
_MAX_GROUPS = 6


def related_words(text: str) -> list[list[Word]]:
    """Return, for each listed word of a question, the words that might have been said in its place.

    English words are given for Japanese ones too, but not the other way round.
    """
    asked = content_words(text)
    found = [others for triggers, others in _in_english() if asked & triggers]
    if not text.isascii():
        found += [[*same, *kinds] for same, kinds in _groups() if any(_holds(text, word) for word in same)]
    groups = ([_fewest_terms(word) for word in others if words(word)] for others in found[:_MAX_GROUPS])
    return [
        unasked for group in groups if (unasked := [word for word in group if not asked.issuperset(word)])
    ]


@cache
def _groups() -> list[tuple[list[str], list[str]]]:
    groups = (group.partition(":") for group in re.split(r"[|\n]", _GROUPS.strip()))
    return [(same.split(), kinds.split()) for same, _, kinds in groups]


@cache
def _in_english() -> list[tuple[set[str], list[str]]]:
    """Return the terms that lead to each group, and its English words."""
    return [
        (content_words(" ".join(filter(str.isascii, same))), list(filter(str.isascii, [*same, *kinds])))
        for same, kinds in _groups()
    ]


def _holds(text: str, word: str) -> bool:
    """Say whether the text holds a Japanese word. One kanji must stand alone: 大丈夫 is no husband."""
    if word.isascii() or word not in text:
        return False
    return len(word) > 1 or bool(re.search(f"(?<!{KANJI}){word}(?!{KANJI})", text))


def _fewest_terms(word: str) -> Word:
    """Return the fewest terms that find a word: pairs of kanji say all that the single ones do."""
    pieces = words(word)[0]
    return tuple(piece for piece in pieces if len(piece) > 1) or pieces
