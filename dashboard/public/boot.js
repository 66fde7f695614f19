// Runs before any module. Zod would otherwise try `eval`, which the content security policy forbids.
globalThis.__zod_globalConfig = { jitless: true };
