/* Passes a secret to a function that returns another, for probes that read strings. */
__attribute__((noinline, noipa)) const char *login(const char *password, long user, void *session) {
    return password && user && !session ? "token-secret" : "";
}

int main(void) {
    return login("password-secret", 7, 0)[0] == 0;
}
