// Answers each line that it reads: chat VOCABULARY [THREADS].

#include "decoder.h"
#include "tokenizer.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>

int main(int argc, char **argv) {
  constexpr int mostTokens = 256;
  std::ifstream vocabulary(argc > 1 ? argv[1] : "");
  if (!vocabulary) {
    std::cerr << "usage: chat VOCABULARY [THREADS]\n";
    return 2;
  }
  const Tokenizer tokenizer(vocabulary);
  decoder_model model(argc > 2 ? std::stoi(argv[2]) : 1);
  decoder_state state;

  for (std::string line; std::getline(std::cin, line);) {
    std::vector<int64_t> ids = tokenizer.encode(
        (state.length() ? "<|im_end|>\n" : "") + ("<|im_start|>user\n" + line) +
        "<|im_end|>\n<|im_start|>assistant\n");
    const auto start = std::chrono::steady_clock::now();
    int count = 0;
    while (++count < mostTokens) {
      const auto added = static_cast<int64_t>(ids.size());
      const std::vector<int64_t> mask(state.length() + added, 1);
      if (model.run(state, {1, added, state.length() + added}, ids.data(),
                    mask.data()) != INGOT_OK) {
        std::cerr << model.message() << "\n";
        return 1;
      }
      const auto logits = model.out_logits();
      ids = {std::max_element(logits.begin(), logits.end()) - logits.begin()};
      if (ids[0] == tokenizer.find("<|im_end|>"))
        break;
      std::cout << tokenizer.tokens.at(ids[0]) << std::flush;
    }
    const std::chrono::duration<double> time =
        std::chrono::steady_clock::now() - start;
    std::cout << "\n[" << static_cast<int>(count / time.count())
              << " tokens per second]\n";
  }
}
