// SPDX-License-Identifier: GPL-2.0
/* The same patch under another name. Stacking it on the first changes no text. */
#include "kt_patch.c"
