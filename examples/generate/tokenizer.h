// Byte-pair encoding, for a vocabulary whose order is that of its merges.

#ifndef TOKENIZER_H
#define TOKENIZER_H

#include <cstdint>
#include <istream>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

class Tokenizer {
public:
  // Reads what vocabulary.py prints.
  explicit Tokenizer(std::istream &vocabulary) {
    for (std::string hex; std::getline(vocabulary, hex);) {
      std::string &token = tokens.emplace_back();
      for (size_t i = 0; i < hex.size(); i += 2)
        token += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
      ids.emplace(token, static_cast<int64_t>(tokens.size()) - 1);
    }
  }

  std::vector<int64_t> encode(const std::string &text) const {
    static const std::regex word(
        R"(<\|\w+\|>|'[a-z]+|\d| ?[^\s\d[:punct:]]+| ?[[:punct:]]|\s)");
    std::vector<int64_t> result;
    for (std::sregex_iterator it(text.begin(), text.end(), word), end;
         it != end; ++it)
      for (const std::string &part : merge(it->str()))
        if (find(part) != none)
          result.push_back(find(part));
    return result;
  }

  int64_t find(const std::string &token) const {
    auto found = ids.find(token);
    return found == ids.end() ? none : found->second;
  }

  std::vector<std::string> tokens;

private:
  static constexpr int64_t none = INT64_MAX;

  std::vector<std::string> merge(const std::string &word) const {
    if (find(word) != none)
      return {word};
    std::vector<std::string> parts;
    for (char byte : word)
      parts.emplace_back(1, byte);
    auto rank = [&](size_t i) { return find(parts[i] + parts[i + 1]); };
    while (parts.size() > 1) {
      size_t best = 0;
      for (size_t i = 1; i + 1 < parts.size(); ++i)
        best = rank(i) < rank(best) ? i : best;
      if (rank(best) == none)
        break;
      parts[best] += parts[best + 1];
      parts.erase(parts.begin() + static_cast<ptrdiff_t>(best) + 1);
    }
    return parts;
  }

  std::unordered_map<std::string, int64_t> ids;
};

#endif
