"""Short texts on which tokenizers, and ports of one tokenizer, tend to part ways.

The texts are model-written. Characters that are invisible, or that an editor might normalize,
are spelled as escapes.
"""

import unicodedata

_PROSE = (
    "",
    "a",
    "Hello, world!",
    " Hello, world! ",
    "The ferry left at dawn; nobody on the quay (not even Dr. Okoye) waved.",
    "“Curly quotes” and ‘single ones’ – a dash — and an ellipsis…",
    "SHOUTING, Title Case, camelCase, PascalCase, HTTPServer2Go, iPhone, McDonald",
    "well-known co-operative e.g. i.e. U.S.A. and/or",
    "antidisestablishmentarianism pneumonoultramicroscopicsilicovolcanoconiosis",
    "?!?!... ---- ==== **** ____ ~~~~ #### ,,,,",
)

_CONTRACTIONS = (
    "I'm sure she's right, we've won, they'll go, you'd know, we're done, don't ask.",
    "I'M SURE SHE'S RIGHT, WE'VE WON, THEY'LL GO, YOU'D KNOW, WE'RE DONE, DON'T ASK.",
    "we'Re they'lL it’s o'clock rock'n'roll y'all'd've",
    "'Some' 'The' 'Reason' 'Very' 'Many' 'Llama' 'Dog'",
    "'some' 'the' 'reason' 'very' 'many' 'llama' 'dog'",
    "'s 't ''s ' s 1's x'\u017f l'été",
    "it's.\nWe'll\n'em",
)

_DIGITS = (
    "1 12 123 1234 12345 123456 1234567 12345678901234567890",
    "0 00 000 0000 00000 007 2024 1999",
    "3.14159 -2.5e-10 1,000,000.00 $19.99 50% 1/2 0xDEADBEEF",
    "2031-07-04T09:05:00Z 192.0.2.17:8080 v10.2.33",
    "abc123def 4th x86_64 H2O  42   7",
    "１２３４５ ٠١٢٣٤٥ ०१२३४ ๑๒๓๔ 一二三四",
    "10² x₁₂ ½ ¾ ① ⑳ Ⅻ ⅳ 𝟙𝟚𝟛𝟜",
)

_WHITESPACE = (
    " ",
    "  ",
    "   ",
    "\t",
    "\n",
    "\n\n",
    "\r\n",
    "a b  c   d    e",
    "  leading and trailing  ",
    "a\n  ",
    "a \n b\n\n\nc \n \n d",
    "one\r\ntwo\r\n\r\nthree\rfour\n\r",
    "\tx\t\ty\t \tz \t",
    "end.\n\nNext!\r\n(more)\n/path",
    " " * 33 + "x" + "\n" * 17 + "\t" * 9,
    "a\u00a0b\u00a0\u00a0c \u00a0d",
    "a\u2002b\u2003c\u2009d\u202fe\u205ff\u1680g\u3000\u3000h",
    "a\x0bb\x0cc\x85d\u2028e\u2029f",
    "a\x1c\x1d \x1e\x1f b\u180e c",
)

_CODE = (
    'def mean(xs):\n    """Average."""\n    if not xs:\n        return None\n    return sum(xs)\n',
    "for (int i = 0; i < n; ++i) {\n\tp->x[i] += a[i] << 2;  // shift\n}\n",
    "const f = async (x) => { await g?.(`${x}/y`) ?? []; };\n/* done */\n",
    '{"key": [1, 2.0, null], "path": "C:\\\\dir\\\\f.txt", "u": "\\u00e9"}',
    '<div class="a-b">\n  <a href="/x?q=1&amp;r=2#top">link</a>\n</div>\n',
    "SELECT a.id, COUNT(*) FROM t AS a WHERE a.name LIKE '%x_' GROUP BY 1;",
    "https://example.com/a/b.html?x=%E2%82%AC name@example.org @user #tag",
    "# Title\n\n- [ ] item\n  1. **bold** _it_ `code`\n\n| a | b |\n|---|---|\n",
    "\\frac{a^2}{\\sqrt{b_i}} ≤ ∑ x → ∞ ± 5 °C × 3 € £ ¥ ©",
    "__init__ snake_case_name $var .method ::std #include <stdio.h>",
)

_CHINESE_AND_JAPANESE = (
    "今天下午三点，我们在图书馆门口见面。",
    "這座橋在颱風過後重新開放，遊客絡繹不絕。",
    "他说：“真的吗？”（我不信！）《书名》、【注】；……",
    "龘靐齉 𠮷野家 𩸽 〇々〆 \uf900\ufa19 ⼀⺀",
    "明日の朝、駅前のカフェでコーヒーを飲みましょう。",
    "「ガスが止まった」とパン屋さんは言った・・・ゔぁ〜ー",
    "ｶﾞｽ ﾊﾟﾝ ｱｲｳ｡ ＡＢＣ ａｂｃ！？ ㍿ ㌔ ㈱",
    "GPU是2024年のbest選択です。Python3で中文text处理",
    "第1章\u3000序論\n\u3000\u3000本文100円",
)

_OTHER_SCRIPTS = (
    "오늘 저녁에 친구와 함께 영화를 봅니다. ㅋㅋㅋ ㄱㅏ",
    "Chúng tôi có nhiều việc phải làm ở Việt Nam.",
    "मैं कल सुबह हिन्दी की किताब पढ़ूँगा। क्षत्रिय \u0958",
    "আমি বাংলায় কথা বলি। தமிழ் ஒரு பழமையான மொழி. తెలుగు భాష",
    "วันนี้อากาศดีมาก น้ำเย็นที่สุด",
    "ខ្ញុំរៀនភាសាខ្មែរ မြန်မာစာ བོད་སྐད་ ພາສາລາວ",
    "ذَهَبَ الوَلَدُ إلى المدرسة، ثم عاد؟ \ufefb \ufdfa ـــ",
    "من به خانه می\u200cروم۔ שָׁלוֹם לכולם",
    "Ёжик нашёл свой ЙОГУРТ, а ґава — їжу.",
    "Ο ΔΡΟΜΟΣ είναι μακρύς· ὁ ᾠδός",
    "Straße GROẞ İstanbul ıslak \u01c5 \u01c6 ŉ œuvre Łódź",
    "ქართული Հայերեն አማርኛ ᏣᎳᎩ ᐃᓄᒃᑎᑐᑦ ⵜⴰⵎⴰⵣⵉⵖⵜ",
    "a𓀀b 𐌰𐌱𐌲 𐐀𐐨 𝐛𝐨𝐥𝐝",
    "abcабвαβγ中文かなカナ한글عربي123",
    "pаypаl ПриветWorld éCole écoleÉté",
)

_EMOJI = (
    "🙂",
    "nice👍 👍👍👍 ok 🚀.",
    "👩🏽\u200d🔬 👨\u200d👩\u200d👧\u200d👦 🏳\ufe0f\u200d🌈",
    "🇯🇵🇧🇷 1\ufe0f\u20e3 ❤\ufe0f ❤ ☺\ufe0e 🫨",
    "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f ¯\\_(ツ)_/¯",
)

_COMPOSED = (
    "café naïve Ångström São Tomé",
    "nhiều người Việt",
    "한국어 ガギグ パピプ",
)

_NORMAL_FORMS = (
    *_COMPOSED,
    *(unicodedata.normalize("NFD", text) for text in _COMPOSED),
    "\u212b \u2126 \u212a \ufb01ne \ufb03 ™ № \u00b5 \u037e",
    "q\u0307\u0323 q\u0323\u0307 \u0301 \u0301a 1\u0301 !\u0301",
    "Z\u0351\u036b\u0343a\u0300\u0316\u0317l\u0334\u0335go",
    "a \u00a8 \u00b4b \u02dc",
)

_CONTROLS = (
    "a\x00b",
    "\x01\x02\x07\x08\x7f\x80\x9f",
    "\x1b[31mred\x1b[0m",
    "\ufeffmarked a\ufeffb",
    "soft\u00adhyphen zero\u200bwidth a\u200cb a\u200db a\u2060b",
    "\u202eleft\u202c \u200e\u200f \u2066x\u2069",
    "a\ufffdb \ufffd\ufffd",
    "\ue000 \U000f0000 \u0378 \ufffe\uffff \U0010ffff",
)

_LOOK_ALIKES = (
    "it ends with <|endoftext|> here",
    "<s>old</s> <unk> <pad> <mask>",
    "[CLS] a [MASK] b [SEP][UNK] [INST]",
    "<|im_start|>user\nhi<|im_end|>\n<|begin_of_text|>",
    "▁ a▁b ▁▁c Ġthe Ċ ##ing a##b </w> <0x41> <0x0A>",
)

_LONG_RUNS = (
    "a" * 99 + " " + "a" * 100 + " " + "a" * 101,
    "ab" * 130,
    "GATTACA" * 20,
    "9" * 70,
    "=" * 130,
    "哈" * 60,
)

HARD_TEXTS: tuple[str, ...] = (
    *_PROSE,
    *_CONTRACTIONS,
    *_DIGITS,
    *_WHITESPACE,
    *_CODE,
    *_CHINESE_AND_JAPANESE,
    *_OTHER_SCRIPTS,
    *_EMOJI,
    *_NORMAL_FORMS,
    *_CONTROLS,
    *_LOOK_ALIKES,
    *_LONG_RUNS,
)
