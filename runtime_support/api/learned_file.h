// How the header of a saved training state begins, for the compiler and the
// runtime alike. Each of these is followed by 16 hexadecimal digits.

#ifndef INGOT_API_LEARNED_FILE_H
#define INGOT_API_LEARNED_FILE_H

namespace ingot_rt {

constexpr char kLearnedFormat[] = R"({"__metadata__":{"format":"pt","ingot":")";
constexpr char kLearnedModel[] = R"(","model":")";
constexpr char kLearnedChecksum[] = R"(","checksum":")";

constexpr int kLearnedDigits = 16;
constexpr int kLearnedVersion = 1;

} // namespace ingot_rt

#endif // INGOT_API_LEARNED_FILE_H
