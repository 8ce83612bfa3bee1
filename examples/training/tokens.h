// Turns sentences of lower-case words into a batch for BERT.

#ifndef TRAINING_TOKENS_H
#define TRAINING_TOKENS_H

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

struct Batch {
  int64_t rows = 0, length = 0;
  std::vector<int64_t> ids, mask;
};

/// Knows whole words alone.
class Vocabulary {
public:
  explicit Vocabulary(const std::string &path) {
    std::ifstream file(path);
    for (std::string word; file >> word;)
      ids.emplace(word, ids.size());
  }

  bool isUsable() const { return ids.count("[UNK]") != 0; }

  Batch encode(const std::vector<std::string> &sentences) const {
    std::vector<std::vector<int64_t>> rows;
    size_t length = 0;
    for (const std::string &sentence : sentences) {
      std::istringstream words("[CLS] " + sentence + " [SEP]");
      rows.emplace_back();
      for (std::string word; words >> word;)
        rows.back().push_back(ids.at(ids.count(word) ? word : "[UNK]"));
      length = std::max(length, rows.back().size());
    }
    Batch batch{static_cast<int64_t>(rows.size()),
                static_cast<int64_t>(length),
                {},
                {}};
    for (const std::vector<int64_t> &row : rows)
      for (size_t i = 0; i < length; ++i) {
        batch.ids.push_back(i < row.size() ? row[i] : 0);
        batch.mask.push_back(i < row.size());
      }
    return batch;
  }

private:
  std::unordered_map<std::string, int64_t> ids;
};

#endif // TRAINING_TOKENS_H
