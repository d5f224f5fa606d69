/**
 * For a function that every batch calls. PL/pgSQL keeps its plans behind any pooler, and one that
 * was made while a table was small must not scan it for ever.
 */
export const KEPT_PLANS = `language plpgsql
set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan`;
