/* kcore_dump ADDRESS LENGTH: copies kernel memory to stdout. An oracle that shares nothing with ktrail's reader. */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int core = open("/proc/kcore", O_RDONLY);
	Elf64_Ehdr header;

	if (argc != 3 || pread(core, &header, sizeof header, 0) != sizeof header)
		err(1, "/proc/kcore");
	unsigned long address = strtoul(argv[1], NULL, 16);
	ssize_t length = atol(argv[2]);
	char *bytes = malloc(length);

	for (int index = 0; index < header.e_phnum; index++) {
		Elf64_Phdr segment;

		if (pread(core, &segment, sizeof segment, header.e_phoff + index * sizeof segment) != sizeof segment)
			err(1, "program header");
		if (segment.p_type != PT_LOAD || address - segment.p_vaddr >= segment.p_memsz)
			continue;
		if (pread(core, bytes, length, segment.p_offset + (address - segment.p_vaddr)) != length)
			err(1, "read");
		return fwrite(bytes, length, 1, stdout) != 1;
	}
	errx(1, "no segment holds %lx", address);
}
