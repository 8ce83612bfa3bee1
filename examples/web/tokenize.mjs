// BERT's tokenizer for text without case. `vocabulary` maps pieces to numbers.

const LONGEST_WORD = 100, MOST_TOKENS = 256;
const SINGLE = "\\p{P}!-/:-@\\[-`{-~\\p{Script=Han}";
const WORD = new RegExp(`[${SINGLE}]|[^\\s${SINGLE}]+`, "gu");

// Takes the longest known piece, again and again.
function splitWord(word, vocabulary) {
  const letters = [...word], pieces = [];
  for (let start = 0, end; start < letters.length; start = end) {
    const piece = () => (start ? "##" : "") + letters.slice(start, end).join("");
    for (end = letters.length; end > start && !vocabulary.has(piece()); ) --end;
    if (end === start) return ["[UNK]"];
    pieces.push(piece());
  }
  return pieces;
}

export function tokenize(text, vocabulary) {
  const words = text.toLowerCase().normalize("NFD").replace(/\p{Mn}/gu, "").match(WORD) ?? [];
  const pieces = words.flatMap((word) => (word.length > LONGEST_WORD ? ["[UNK]"] : splitWord(word, vocabulary)));
  return ["[CLS]", ...pieces.slice(0, MOST_TOKENS - 2), "[SEP]"].map((piece) => vocabulary.get(piece));
}
