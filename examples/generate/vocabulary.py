"""Prints the bytes of each token of a byte-level tokenizer.json, a line of hex each."""

import sys

from tokenizers import Tokenizer

# Such a tokenizer spells the bytes that do not print as the characters from 256 on.
PRINTING = [*range(33, 127), *range(161, 173), *range(174, 256)]
OTHERS = [byte for byte in range(256) if byte not in PRINTING]

tokenizer = Tokenizer.from_file(sys.argv[1])
for token in range(tokenizer.get_vocab_size()):
    codes = map(ord, tokenizer.id_to_token(token) or "")
    print(bytes(code if code < 256 else OTHERS[code - 256] for code in codes).hex())
