// SPDX-License-Identifier: GPL-2.0
/* Shows that the rig can build and load a module. */
#include <linux/module.h>

static int answer;
module_param(answer, int, 0444);

MODULE_DESCRIPTION("ktrail test rig check");
MODULE_LICENSE("GPL");
