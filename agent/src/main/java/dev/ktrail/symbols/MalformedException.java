package dev.ktrail.symbols;

/** Input that a parser refuses. The message continues a sentence about the input: "is cut short". */
public final class MalformedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public MalformedException(String message) {
        super(message);
    }
}
