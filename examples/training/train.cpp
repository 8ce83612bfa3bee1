// Teaches DistilBERT to tell praise from blame: `train FOLDER`, with the files
// of export.py. Writes learned.safetensors there.

#include "step.h"
#include "tokens.h"

#include <cstdio>
#include <filesystem>
#include <random>

namespace {

struct Sentences {
  std::vector<std::string> texts;
  std::vector<int64_t> isPraise;
};

using Words = std::vector<std::string>;

Sentences combine(const Words &subjects, const Words &blame,
                  const Words &praise) {
  Sentences all;
  for (const std::string &subject : subjects)
    for (const Words *verdicts : {&blame, &praise})
      for (const std::string &verdict : *verdicts) {
        all.texts.push_back(subject);
        all.texts.back().append(" was ").append(verdict);
        all.isPraise.push_back(verdicts == &praise);
      }
  return all;
}

Sentences draw(const Sentences &all, int count, std::mt19937 &random) {
  Sentences some;
  while (count-- > 0) {
    size_t i = random() % all.texts.size();
    some.texts.push_back(all.texts[i]);
    some.isPraise.push_back(all.isPraise[i]);
  }
  return some;
}

/// Replaces the file as a whole, so that a crash leaves the old one.
bool save(step_state &state, const std::string &path) {
  size_t bytes = 0;
  state.save(nullptr, &bytes);
  std::vector<char> data(bytes);
  if (state.save(data.data(), &bytes) != INGOT_OK)
    return false;
  std::ofstream file(path + ".part", std::ios::binary);
  file.write(data.data(), static_cast<std::streamsize>(bytes));
  file.close();
  std::error_code error;
  if (file)
    std::filesystem::rename(path + ".part", path, error);
  return file && !error;
}

int fail(const std::string &message) {
  std::fprintf(stderr, "\n%s\n", message.c_str());
  return 1;
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 2)
    return fail("usage: train FOLDER");
  const std::string folder = argv[1];
  const Vocabulary vocabulary(folder + "/vocab.txt");
  if (!vocabulary.isUsable())
    return fail("cannot read vocab.txt in " + folder);
  const Sentences lessons = combine(
      {"it", "the film", "her second novel", "the soup that we had on monday"},
      {"dull", "a waste of time", "worse than we had feared", "a mess", "bad",
       "poorly made"},
      {"superb", "a real joy", "better than we had hoped", "a delight", "good",
       "well made"});
  // No subject and no verdict of these is in the lessons.
  const Sentences exam = combine({"the concert", "our hotel"},
                                 {"awful", "a disaster", "very boring"},
                                 {"wonderful", "a triumph", "very enjoyable"});

  step_model model(/*threads=*/2);
  step_state state, trial;
  auto step = [&](step_state &weights, const Sentences &sentences, float rate) {
    Batch batch = vocabulary.encode(sentences.texts);
    step_dims dims = {batch.rows, batch.length};
    return model.run(weights, dims, batch.ids.data(), batch.mask.data(),
                     sentences.isPraise.data(), &rate) == INGOT_OK;
  };

  constexpr int rounds = 20, stepsInRound = 10, batchSize = 8;
  std::mt19937 random(0);
  for (int round = 1; round <= rounds; ++round) {
    float loss = 0;
    for (int i = 0; i < stepsInRound; ++i) {
      if (!step(state, draw(lessons, batchSize, random), 1e-4F))
        return fail(model.message());
      loss += model.out_loss()[0] / stepsInRound;
    }
    // On a copy, so that the optimiser learns nothing from the exam.
    if (trial.copy_from(state) != INGOT_OK || !step(trial, exam, 0))
      return fail(std::string(trial.message()) + model.message());
    auto logits = model.out_logits();
    size_t right = 0;
    for (size_t i = 0; i < exam.texts.size(); ++i)
      right += (logits[2 * i + 1] > logits[2 * i]) == (exam.isPraise[i] == 1);
    std::printf("\rstep %d: loss %.4f, %zu of %zu held back are right ",
                round * stepsInRound, loss, right, exam.texts.size());
    std::fflush(stdout);
    if (right < exam.texts.size())
      continue;
    if (!save(state, folder + "/learned.safetensors"))
      return fail("cannot write learned.safetensors in " + folder);
    std::printf("\n");
    return 0;
  }
  return fail("it has not learned them all");
}
