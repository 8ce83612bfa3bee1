// Runs what `train` has learned: `label VOCABULARY SENTENCE...`.

#include "tokens.h"
#include "tuned.h"

#include <cstdio>

int main(int argc, char **argv) {
  const Vocabulary vocabulary(argc > 2 ? argv[1] : "");
  if (!vocabulary.isUsable()) {
    std::fprintf(stderr, "usage: label vocab.txt SENTENCE...\n");
    return 1;
  }
  const std::vector<std::string> sentences(argv + 2, argv + argc);
  const Batch batch = vocabulary.encode(sentences);
  tuned_model model;
  if (model.run({batch.rows, batch.length}, batch.ids.data(),
                batch.mask.data()) != INGOT_OK) {
    std::fprintf(stderr, "%s\n", model.message());
    return 1;
  }
  auto logits = model.out_logits();
  for (size_t i = 0; i < sentences.size(); ++i)
    std::printf("%s: %s\n", sentences[i].c_str(),
                logits[2 * i + 1] > logits[2 * i] ? "praise" : "blame");
}
