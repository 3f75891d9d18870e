// Types that only the Run view uses. Interfaces merge with those of the same name in ../types.d.ts.

type Language = "json" | "javascript";

interface Source {
  text: string;
  language: Language;
}

/** A JSON Pointer, FILE:LINE:COLUMN, a stack frame, or a line and a column. */
type SourceLocation = string | { line: number; column: number };

/** A job that the page has submitted or opened. `id` is undefined until the server responds. */
interface SubmittedJob {
  id?: string;
  source: Source;
  schedule?: string;
}

interface TraceEntry {
  function?: string | null;
  scheduled_at?: string | null;
  stack?: string[];
}

interface Result {
  output_stacks?: string[][];
  time_us?: TimeBreakdown;
  virtual_us?: number;
}

interface Outcome {
  status: "done" | "failed";
  exit_code: number;
  output: string[];
  output_dropped?: number;
  error?: Result["error"];
  random?: true;
  schedule: string;
  because: string[];
}

interface Exploration extends JobSummary {
  runs: number;
  complete: boolean;
  incomplete_because?: string;
  jitter_ms: number;
  io_ms: number;
  unsupported?: { name: string; message: string; step: string }[];
  multiplied_by?: { operation: string; step: string }[];
  other_seeds?: number;
  margin?: { ms?: number; step?: string; exceeds_ms?: number };
  more_outcomes?: true;
  outcomes: Outcome[];
}

// CodeMirror is loaded as a classic script.
interface Window {
  CodeMirror: typeof import("codemirror");
}
