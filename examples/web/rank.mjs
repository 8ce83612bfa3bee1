import { load } from "./minilm.mjs";
import { tokenize } from "./tokenize.mjs";

const SENTENCES = [
  "A kitten is napping on the couch.",
  "Interest rates rose again in March.",
  "Simmer the sauce until it thickens.",
  "The train to the airport leaves at nine.",
  "Our goalkeeper saved two penalties.",
  "Heavy snow is expected over the weekend.",
  "I cannot log in to my account.",
  "The telescope found a distant planet.",
];

const [query, status, list] = ["query", "status", "ranking"].map((id) => document.getElementById(id));

// The direction of the mean of the tokens' vectors.
function embed(model, vocabulary, text) {
  const ids = BigInt64Array.from(tokenize(text, vocabulary), BigInt);
  const { data, shape } = model.run({
    input_ids: ids,
    attention_mask: ids.map(() => 1n),
    token_type_ids: ids.map(() => 0n),
  }).last_hidden_state;
  const sum = new Float32Array(shape[2]);
  data.forEach((x, i) => (sum[i % sum.length] += x));
  const length = Math.hypot(...sum);
  return sum.map((x) => x / length);
}

function showRow({ text, score }) {
  const row = document.getElementById("row").content.cloneNode(true);
  row.querySelector("span").textContent = text;
  row.querySelector("meter").value = score;
  row.querySelector("output").value = score.toFixed(2);
  return row;
}

try {
  const [model, pieces] = await Promise.all([load(), fetch("vocabulary.json").then((file) => file.json())]);
  const vocabulary = new Map(Object.entries(pieces));
  const vectors = SENTENCES.map((text) => embed(model, vocabulary, text));
  query.oninput = () => {
    const start = performance.now();
    const wanted = embed(model, vocabulary, query.value);
    status.textContent = `Ranked in ${Math.round(performance.now() - start)} ms, on this device.`;
    const rows = vectors.map((vector, i) => ({
      text: SENTENCES[i],
      score: vector.reduce((sum, x, j) => sum + x * wanted[j], 0),
    }));
    list.replaceChildren(...rows.sort((a, b) => b.score - a.score).map(showRow));
  };
  query.oninput();
} catch (error) {
  status.textContent = error.message;
}
