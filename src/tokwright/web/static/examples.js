// Texts that show where tokenizers differ. The first is what the page opens with.
export const EXAMPLES = {
  "A bit of everything": `The lighthouse keeper counted 1234567 waves.
灯台守は夜明けまで波を数えた。
عدَّ حارس المنارة الأمواج حتى الفجر.
if waves > 10: print("🌊🦭")`,
  "One sentence, eight languages": `The train leaves at noon.
Der Zug fährt um zwölf Uhr ab.
Поезд отправляется в полдень.
يغادر القطار عند الظهر.
ट्रेन दोपहर को रवाना होती है।
รถไฟออกตอนเที่ยง
火车中午出发。
기차는 정오에 출발합니다.`,
  Code: `def tide(hours: list[float]) -> float:
    total = 0.0
    for hour in hours:
        total += math.sin(hour / 12.42)
    return total

func main() {
\tfmt.Println("high water")
}`,
  Numbers: "7 42 365 2048 65536 1000000 3.14159 1,234,567.89 2031-04-09 0xDEADBEEF 10² ½ ٤٢",
  Emoji: "🙂 👍🏽 👩‍🚀 👨‍👩‍👧 🇯🇵 ❤️ 1️⃣",
  "Look-alikes and invisibles":
    "caf\u00e9 cafe\u0301 \ufb01ne ＡＢＣ ｶﾞｽ ガス\nno\u00a0break zero\u200bwidth soft\u00adhyphen",
  "Special tokens": "<|endoftext|> <s>old</s> [CLS] [MASK] <|im_start|>user",
};
