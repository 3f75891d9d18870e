// The engine's ES modules. The engine links and evaluates them, and module-graph.cjs resolves them.

/** A module in the engine. It is not an ordinary JavaScript value, so it must never reach user code. */
interface ModuleCode {
  readonly isModuleCode: unique symbol;
}

type ImportAttributeMap = Record<string, string> | undefined;

interface Host {
  /** Also calls the hook fillImportMeta with `name` and `path`. */
  compileModule(text: string, name: string, path: string): ModuleCode;

  /** Creates a synthetic module. Add its exports before anything imports it, and set them in `body`. */
  newModule(name: string, body: () => void): ModuleCode;
  addExport(code: ModuleCode, name: string): void;
  setExport(code: ModuleCode, name: string, value: unknown): void;

  hasTopLevelAwait(code: ModuleCode): boolean;
  /** A module that still waits for a top-level await counts as evaluated. */
  getModuleState(code: ModuleCode): "new" | "linked" | "evaluating" | "evaluated" | "failed";
  getModuleError(code: ModuleCode): unknown;
  /** Calls the hook resolveImport for each unresolved transitive import, and ignores its exceptions. */
  loadImports(code: ModuleCode): void;
  /**
   * Runs user code. Throws if an imported export is missing. The returned promise is marked as handled.
   * No transitive import of `code` may be in the state "evaluating".
   */
  evaluateModule(code: ModuleCode): Promise<void>;
  /** Throws unless evaluateModule has linked `code`. */
  namespaceOf(code: ModuleCode): Record<string, unknown>;
}
