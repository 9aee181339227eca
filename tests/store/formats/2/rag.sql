BEGIN TRANSACTION;
CREATE TABLE mullwork_calls (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            workspace TEXT NOT NULL,
            arguments TEXT NOT NULL,
            job TEXT NOT NULL
        );
INSERT INTO "mullwork_calls" VALUES('f548ed4a711d3acf55bf03cd','null','{}','{"strategy":"rag","task":{"text":"completed","system":null,"messages":[],"files":[{"path":"notes.txt","text":"Six times seven is 42.\n","editable":false,"by_glob":false,"encoding":"utf-8","newline":"\n","digest":""}],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":null,"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('51c2b58462880b92ce0e1610','null','{}','{"strategy":"rag","task":{"text":"stopped","system":null,"messages":[],"files":[{"path":"notes.txt","text":"Six times seven is 42.\n","editable":false,"by_glob":false,"encoding":"utf-8","newline":"\n","digest":""}],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":null,"holdout":null,"budget":{"calls":1,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('248266753c9b0a27d419606c','null','{}','{"strategy":"rag","task":{"text":"interrupted","system":null,"messages":[],"files":[{"path":"notes.txt","text":"Six times seven is 42.\n","editable":false,"by_glob":false,"encoding":"utf-8","newline":"\n","digest":""}],"requirements":"","follow_ups":[],"scope":null},"options":{},"check":null,"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
CREATE TABLE mullwork_entries (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            key TEXT NOT NULL,
            place BIGINT NOT NULL,
            entry TEXT NOT NULL,
            PRIMARY KEY (run_id, key)
        );
INSERT INTO "mullwork_entries" VALUES('f548ed4a711d3acf55bf03cd','0.0.0:4fc3868d015dbeec:0',4294967296,'{"id":"0.0.0","kind":"model","digest":"4fc3868d015dbeec","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"[1] notes.txt, lines 1-1\n```\nSix times seven is 42.\n```\n\ncompleted\n\nAnswer from the passages above alone, and say so if they do not hold the answer.\nAfter each fact, put the number of its passage in square brackets, such as [1].","tool_calls":[]}]},"response":{"text":"42","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":57,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":57,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0035,"ended":0.0076}');
INSERT INTO "mullwork_entries" VALUES('f548ed4a711d3acf55bf03cd','0.0.1:bcb4a02280d14b60:0',4294967298,'{"id":"0.0.1","kind":"model","digest":"bcb4a02280d14b60","repeat":0,"label":"mend citations","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"[1] notes.txt, lines 1-1\n```\nSix times seven is 42.\n```\n\ncompleted\n\nAnswer from the passages above alone, and say so if they do not hold the answer.\nAfter each fact, put the number of its passage in square brackets, such as [1].","tool_calls":[]},{"role":"assistant","content":"42","tool_calls":[]},{"role":"user","content":"Write that answer again with citations. After each fact, put the number of the passage that holds it in square brackets. The passages are numbered [1] to [1], and there are no others.","tool_calls":[]}]},"response":{"text":"42 [1]","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":105,"output_tokens":2,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":105,"output_tokens":2,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0088,"ended":0.011}');
INSERT INTO "mullwork_entries" VALUES('f548ed4a711d3acf55bf03cd','0.0.2::0',4294967300,'{"id":"0.0.2","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.2","label":"","branch":"","answer":"42 [1]","reply":"42 [1]","error":null,"check_due":false,"check":null,"holdout_due":false,"holdout":null,"checked_by":[],"rating":null,"critique":"","agreement":null,"data":{"citations":[{"number":1,"path":"notes.txt","lines":[1,1],"quote":"Six times seven is 42."}]}},"spend":null,"started":0.012,"ended":0.012}');
INSERT INTO "mullwork_entries" VALUES('f548ed4a711d3acf55bf03cd','0.x.0::0',4294967302,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.2","won":true},"spend":null,"started":0.0121,"ended":0.0121}');
INSERT INTO "mullwork_entries" VALUES('f548ed4a711d3acf55bf03cd','0.z::0',4294967303,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0121,"spend":null,"started":0.0121,"ended":0.0121}');
INSERT INTO "mullwork_entries" VALUES('51c2b58462880b92ce0e1610','0.0.0:4c6363f9dff46640:0',4294967296,'{"id":"0.0.0","kind":"model","digest":"4c6363f9dff46640","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"[1] notes.txt, lines 1-1\n```\nSix times seven is 42.\n```\n\nstopped\n\nAnswer from the passages above alone, and say so if they do not hold the answer.\nAfter each fact, put the number of its passage in square brackets, such as [1].","tool_calls":[]}]},"response":{"text":"42","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":57,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":57,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0013,"ended":0.0037}');
INSERT INTO "mullwork_entries" VALUES('51c2b58462880b92ce0e1610','0.0.2::0',4294967298,'{"id":"0.0.2","kind":"note","digest":"","repeat":0,"label":"","state":"done","request":{},"response":"The answer cites no passage.","spend":null,"started":0.0044,"ended":0.0044}');
INSERT INTO "mullwork_entries" VALUES('51c2b58462880b92ce0e1610','0.0.3::0',4294967299,'{"id":"0.0.3","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.3","label":"","branch":"","answer":"42","reply":"42","error":null,"check_due":false,"check":null,"holdout_due":false,"holdout":null,"checked_by":[],"rating":null,"critique":"","agreement":null,"data":{"citations":[]}},"spend":null,"started":0.005,"ended":0.005}');
INSERT INTO "mullwork_entries" VALUES('51c2b58462880b92ce0e1610','0.x.0::0',4294967301,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.3","won":true},"spend":null,"started":0.0051,"ended":0.0051}');
INSERT INTO "mullwork_entries" VALUES('51c2b58462880b92ce0e1610','0.z::0',4294967302,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0051,"spend":null,"started":0.0051,"ended":0.0051}');
INSERT INTO "mullwork_entries" VALUES('248266753c9b0a27d419606c','0.0.0:af94467aec95f98c:0',4294967296,'{"id":"0.0.0","kind":"model","digest":"af94467aec95f98c","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"[1] notes.txt, lines 1-1\n```\nSix times seven is 42.\n```\n\ninterrupted\n\nAnswer from the passages above alone, and say so if they do not hold the answer.\nAfter each fact, put the number of its passage in square brackets, such as [1].","tool_calls":[]}]},"response":{"text":"42","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":58,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":58,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0012,"ended":0.0033}');
INSERT INTO "mullwork_entries" VALUES('248266753c9b0a27d419606c','0.0.1:c8bc6b6bfcf1fc07:0',4294967298,'{"id":"0.0.1","kind":"model","digest":"c8bc6b6bfcf1fc07","repeat":0,"label":"mend citations","state":"started","request":{"model":"fake","messages":[{"role":"user","content":"[1] notes.txt, lines 1-1\n```\nSix times seven is 42.\n```\n\ninterrupted\n\nAnswer from the passages above alone, and say so if they do not hold the answer.\nAfter each fact, put the number of its passage in square brackets, such as [1].","tool_calls":[]},{"role":"assistant","content":"42","tool_calls":[]},{"role":"user","content":"Write that answer again with citations. After each fact, put the number of the passage that holds it in square brackets. The passages are numbered [1] to [1], and there are no others.","tool_calls":[]}]},"response":null,"spend":{"input_tokens":196,"output_tokens":8192,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":true},"started":0.004,"ended":null}');
CREATE TABLE mullwork_format (number INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO "mullwork_format" VALUES(1,'runs and their journals');
INSERT INTO "mullwork_format" VALUES(2,'the models'' track records');
CREATE TABLE mullwork_progress (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            place BIGINT NOT NULL,
            said INTEGER NOT NULL,
            line TEXT NOT NULL,
            PRIMARY KEY (run_id, place)
        );
CREATE TABLE mullwork_results (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            result TEXT NOT NULL
        );
INSERT INTO "mullwork_results" VALUES('f548ed4a711d3acf55bf03cd','{"run_id":"f548ed4a711d3acf55bf03cd","status":"completed","verdict":"unchecked","checked_by":[],"answer":"42 [1]","truncated":false,"detail":"not checked","usage":{"calls":2,"input_tokens":162,"output_tokens":3,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":[],"trace_uri":"mullwork://runs/f548ed4a711d3acf55bf03cd/trace","notes":[],"data":{"citations":[{"number":1,"path":"notes.txt","lines":[1,1],"quote":"Six times seven is 42."}]}}');
INSERT INTO "mullwork_results" VALUES('51c2b58462880b92ce0e1610','{"run_id":"51c2b58462880b92ce0e1610","status":"completed","verdict":"unchecked","checked_by":[],"answer":"42","truncated":false,"detail":"not checked","usage":{"calls":1,"input_tokens":57,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":[],"trace_uri":"mullwork://runs/51c2b58462880b92ce0e1610/trace","notes":["The answer cites no passage."],"data":{"citations":[]}}');
CREATE TABLE mullwork_runs (
            id TEXT PRIMARY KEY,
            caller TEXT NOT NULL,
            fingerprint TEXT NOT NULL,
            status TEXT NOT NULL,
            owner TEXT,
            fence BIGINT NOT NULL,
            cancel INTEGER NOT NULL DEFAULT 0,
            holders INTEGER NOT NULL DEFAULT 1,
            takeovers INTEGER NOT NULL DEFAULT 0,
            edits INTEGER NOT NULL,
            most_usd DOUBLE PRECISION,
            most_tokens BIGINT,
            charged_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
            charged_tokens BIGINT NOT NULL DEFAULT 0,
            created DOUBLE PRECISION NOT NULL,
            changed DOUBLE PRECISION NOT NULL,
            summary TEXT NOT NULL
        );
INSERT INTO "mullwork_runs" VALUES('f548ed4a711d3acf55bf03cd','','e2bf16b40eefa9e79bad8503744dd754e38b326f93771652ee90702f37f3bc50','completed',NULL,2,0,1,0,0,NULL,NULL,0.0,165,1.79855665240599036213e+09,1.79855665242062664034e+09,'{"strategy":"rag","task":"completed","verdict":"unchecked","usage":{"calls":2,"input_tokens":162,"output_tokens":3,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('51c2b58462880b92ce0e1610','','838689c57990b3e12afdfa9592a79ba35a20b49df4f68d2c982f6dabcfa416b8','completed',NULL,2,0,1,0,0,NULL,NULL,0.0,58,1798556652.42201,1.79855665242858695981e+09,'{"strategy":"rag","task":"stopped","verdict":"unchecked","usage":{"calls":1,"input_tokens":57,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('248266753c9b0a27d419606c','','a5a66521b88e546284809a0d41deab57dd8a1fe64f4a09a5782ecea37fa15ff7','running','786522974c16b09f38b89673',1,0,1,0,0,NULL,NULL,0.0,0,1.79855665242974472042e+09,1.79855665242985057828e+09,'{"strategy":"rag","task":"interrupted"}');
CREATE TABLE mullwork_spending (
            caller TEXT NOT NULL,
            at DOUBLE PRECISION NOT NULL,
            usd DOUBLE PRECISION NOT NULL,
            tokens BIGINT NOT NULL
        );
INSERT INTO "mullwork_spending" VALUES('',1.79855665242045521736e+09,0.0,165);
INSERT INTO "mullwork_spending" VALUES('',1.79855665242849540709e+09,0.0,58);
CREATE TABLE mullwork_track_records (
            caller TEXT NOT NULL,
            kind TEXT NOT NULL,
            record TEXT NOT NULL,
            PRIMARY KEY (caller, kind)
        );
CREATE TABLE mullwork_workers (id TEXT PRIMARY KEY, lease_ends DOUBLE PRECISION NOT NULL);
CREATE INDEX mullwork_runs_by_caller ON mullwork_runs (caller, created);
CREATE INDEX mullwork_runs_by_status ON mullwork_runs (status, fingerprint);
CREATE INDEX mullwork_spending_by_caller ON mullwork_spending (caller, at);
COMMIT;
