/* For a file that `--link` names, which is compiled before the model's own
   header exists. */

#include "api/abi.h"
