package dev.ktrail.model.hooks;

/** The tables of one run. */
record Parts(
        Kernel kernel, Sites sites, Trampolines trampolines, BpfPrograms programs, Modules modules, Health health) {

    static Parts create(Kernel kernel, HookObserver observer) {
        Modules modules = new Modules();
        return new Parts(
                kernel,
                new Sites(observer),
                new Trampolines(kernel, observer),
                new BpfPrograms(observer),
                modules,
                new Health(observer, modules));
    }
}
