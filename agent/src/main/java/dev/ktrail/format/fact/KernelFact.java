package dev.ktrail.format.fact;

/** What /proc, sysfs, tracefs and kcore said of the kernel, unparsed where that is possible. All are in changes. */
public sealed interface KernelFact extends Fact
        permits KernelSymbolTable,
                ModuleTable,
                ModulesFound,
                ModulesOverdue,
                DynamicSymbols,
                DynamicCode,
                HookInventory,
                ProcessesExited,
                OwnKprobes,
                ModelState,
                EarlierModel,
                TextBaseline,
                TextScan,
                EarlierText,
                CodeCheck,
                FirstReadings,
                ExpectedHooks,
                HostRules,
                ModuleFiles {}
