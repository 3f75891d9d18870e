// The server's responses, limited to the fields that the page reads.

interface ServerInfo {
  version: string;
  port: "main" | "admin";
  admin_port: number;
  slow_ms: number;
  scripts: boolean;
}

interface Distribution {
  p50: number;
  p99: number;
  max: number;
}

interface QueueMetrics {
  depth: number;
  peak: number;
  total: number;
  delay_us: Distribution;
}

interface LoopMetrics {
  loop: { ticks: number; active_us: number; idle_us: number; utilization: { "1s": number }; lag_us: Distribution };
  phases: Record<string, { callbacks: number; time_us: number; tick_us: Distribution }>;
  queues: Record<string, QueueMetrics>;
  thread_pool: { size: number; busy: number; full_us: number };
  jobs: Record<string, number>;
  http: { connections: number; latency_us: Distribution };
}

interface Blocker {
  job: string | null;
  name: string | null;
  step: string | null;
}

interface Delay extends Blocker {
  worker: number;
  us: number;
  ago_us: number;
  key?: string; // added by the page
}

interface SlowCallback extends Delay {
  phase: string;
  queue: string | null;
  stack?: string[];
}

interface Stall extends Blocker {
  phase: string;
  queue: string | null;
  stack?: string[];
  worker: number;
  for_us: number;
  ongoing?: boolean;
}

interface Metrics extends LoopMetrics {
  uptime_s: number;
  workers: number;
  memory: { used_bytes: number; limit_bytes: number };
  stalls: Stall[];
  slow: SlowCallback[];
  pool_waits: Delay[];
  loops?: LoopMetrics[];
}

interface JobSummary {
  id: string;
  name?: string | null;
  status: "running" | "done" | "failed" | "cancelled";
  duration_us: number;
}

interface TimeBreakdown {
  running: number;
  loop_wait: number;
  timers: number;
  pool_wait: number;
  pool_run: number;
  upstream: number;
}

interface ListedJob extends JobSummary {
  started_at: string;
  time_us?: TimeBreakdown;
}

interface JobList {
  jobs: ListedJob[];
  more: number;
  cursor?: string;
}

interface SavedJob {
  name: string;
  language: "json" | "javascript";
  bytes: number;
}

interface TraceEntry {
  step: string;
  op: string;
  phase: string;
  tick: number;
  parent: number | null;
  logs: number;
  start_us: number;
  wait_us: number;
  run_us: number;
  late_us?: number;
  delay_us?: number;
  pool_wait_us?: number;
  pool_run_us?: number;
  delivery_us?: number;
  thread?: number;
  bytes?: number;
  http_status?: number;
  blocked_by?: Blocker & { us: number; in_pool?: true };
}

interface Result extends JobSummary {
  callbacks: number;
  output: string[];
  trace?: TraceEntry[];
  trace_dropped?: number;
  output_dropped?: number;
  seed?: number;
  error?: { code: string; message: string; step: string };
}

// Chart.js is loaded as a classic script, from a package that has no type declarations.
interface ChartScale {
  min: number;
  max: number;
  getPixelForValue(value: number): number;
  getValueForPixel(pixel: number): number;
}

interface ChartInstance {
  ctx: CanvasRenderingContext2D;
  chartArea: { left: number; right: number; top: number; bottom: number };
  data: { datasets: { data: { x: number; y: number }[] }[] };
  options: { scales: { x: { min: number; max: number } } };
  scales: { x: ChartScale };
  update(): void;
  draw(): void;
}

interface Window {
  Chart: new (canvas: HTMLCanvasElement, config: object) => ChartInstance;
}
