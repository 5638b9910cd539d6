/* Stands where systemd would: prints each datagram that arrives at the socket named by the argument. */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

int main(int argc, char **argv)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
	char message[4096];
	ssize_t length;

	if (argc != 2)
		return 2;
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", argv[1]);
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) != 0) {
		perror("bind");
		return 1;
	}
	dprintf(1, "bound\n");
	while ((length = recv(fd, message, sizeof(message), 0)) >= 0)
		dprintf(1, "%.*s\n", (int)length, message);
	return 1;
}
