/* A second static function named as one in app.c. */
__attribute__((noipa)) static long twin(long a) { return a + 2; }

long call_twin(void) { return twin(5) + 1; }
