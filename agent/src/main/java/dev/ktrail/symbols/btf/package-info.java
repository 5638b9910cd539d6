/** The kernel's BPF Type Format, read for the names and signatures of functions. */
@NullMarked
package dev.ktrail.symbols.btf;

import org.jspecify.annotations.NullMarked;
