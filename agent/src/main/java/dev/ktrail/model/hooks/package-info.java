/** What is hooked, through which trampoline and by whom, from pokes and the kernel's own lists. */
@NullMarked
package dev.ktrail.model.hooks;

import org.jspecify.annotations.NullMarked;
