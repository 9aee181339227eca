BEGIN TRANSACTION;
CREATE TABLE mullwork_calls (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            workspace TEXT NOT NULL,
            arguments TEXT NOT NULL,
            job TEXT NOT NULL
        );
INSERT INTO "mullwork_calls" VALUES('d82c88b0220d4f8d526b41d7','null','{}','{"strategy":"rag","task":{"text":"completed","system":null,"messages":[],"files":[{"path":"notes.txt","text":"Six times seven is 42.\n","editable":false,"encoding":"utf-8","newline":"\n","digest":""}],"requirements":"","follow_ups":[]},"options":{},"check":null,"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('f0330c6e8ff09dd98ad35786','null','{}','{"strategy":"rag","task":{"text":"stopped","system":null,"messages":[],"files":[{"path":"notes.txt","text":"Six times seven is 42.\n","editable":false,"encoding":"utf-8","newline":"\n","digest":""}],"requirements":"","follow_ups":[]},"options":{},"check":null,"holdout":null,"budget":{"calls":1,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('a27270bdb7911adaf9505923','null','{}','{"strategy":"rag","task":{"text":"interrupted","system":null,"messages":[],"files":[{"path":"notes.txt","text":"Six times seven is 42.\n","editable":false,"encoding":"utf-8","newline":"\n","digest":""}],"requirements":"","follow_ups":[]},"options":{},"check":null,"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
CREATE TABLE mullwork_entries (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            key TEXT NOT NULL,
            place BIGINT NOT NULL,
            entry TEXT NOT NULL,
            PRIMARY KEY (run_id, key)
        );
INSERT INTO "mullwork_entries" VALUES('d82c88b0220d4f8d526b41d7','0.0.0:4fc3868d015dbeec:0',4294967296,'{"id":"0.0.0","kind":"model","digest":"4fc3868d015dbeec","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"[1] notes.txt, lines 1-1\n```\nSix times seven is 42.\n```\n\ncompleted\n\nAnswer from the passages above alone, and say so if they do not hold the answer.\nAfter each fact, put the number of its passage in square brackets, such as [1].","tool_calls":[]}]},"response":{"text":"42","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":57,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":57,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.006,"ended":0.0149}');
INSERT INTO "mullwork_entries" VALUES('d82c88b0220d4f8d526b41d7','0.0.1:bcb4a02280d14b60:0',4294967298,'{"id":"0.0.1","kind":"model","digest":"bcb4a02280d14b60","repeat":0,"label":"mend citations","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"[1] notes.txt, lines 1-1\n```\nSix times seven is 42.\n```\n\ncompleted\n\nAnswer from the passages above alone, and say so if they do not hold the answer.\nAfter each fact, put the number of its passage in square brackets, such as [1].","tool_calls":[]},{"role":"assistant","content":"42","tool_calls":[]},{"role":"user","content":"Write that answer again with citations. After each fact, put the number of the passage that holds it in square brackets. The passages are numbered [1] to [1], and there are no others.","tool_calls":[]}]},"response":{"text":"42 [1]","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":105,"output_tokens":2,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":105,"output_tokens":2,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0168,"ended":0.0194}');
INSERT INTO "mullwork_entries" VALUES('d82c88b0220d4f8d526b41d7','0.0.2::0',4294967300,'{"id":"0.0.2","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.2","label":"","branch":"","answer":"42 [1]","reply":"42 [1]","error":null,"check_due":false,"check":null,"holdout_due":false,"holdout":null,"checked_by":[],"rating":null,"critique":"","agreement":null,"data":{"citations":[{"number":1,"path":"notes.txt","lines":[1,1],"quote":"Six times seven is 42."}]}},"spend":null,"started":0.0201,"ended":0.0201}');
INSERT INTO "mullwork_entries" VALUES('d82c88b0220d4f8d526b41d7','0.x.0::0',4294967302,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.2","won":true},"spend":null,"started":0.0202,"ended":0.0202}');
INSERT INTO "mullwork_entries" VALUES('d82c88b0220d4f8d526b41d7','0.z::0',4294967303,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0202,"spend":null,"started":0.0202,"ended":0.0202}');
INSERT INTO "mullwork_entries" VALUES('f0330c6e8ff09dd98ad35786','0.0.0:4c6363f9dff46640:0',4294967296,'{"id":"0.0.0","kind":"model","digest":"4c6363f9dff46640","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"[1] notes.txt, lines 1-1\n```\nSix times seven is 42.\n```\n\nstopped\n\nAnswer from the passages above alone, and say so if they do not hold the answer.\nAfter each fact, put the number of its passage in square brackets, such as [1].","tool_calls":[]}]},"response":{"text":"42","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":57,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":57,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0022,"ended":0.0055}');
INSERT INTO "mullwork_entries" VALUES('f0330c6e8ff09dd98ad35786','0.0.2::0',4294967298,'{"id":"0.0.2","kind":"note","digest":"","repeat":0,"label":"","state":"done","request":{},"response":"The answer cites no passage.","spend":null,"started":0.0062,"ended":0.0062}');
INSERT INTO "mullwork_entries" VALUES('f0330c6e8ff09dd98ad35786','0.0.3::0',4294967299,'{"id":"0.0.3","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.3","label":"","branch":"","answer":"42","reply":"42","error":null,"check_due":false,"check":null,"holdout_due":false,"holdout":null,"checked_by":[],"rating":null,"critique":"","agreement":null,"data":{"citations":[]}},"spend":null,"started":0.0065,"ended":0.0065}');
INSERT INTO "mullwork_entries" VALUES('f0330c6e8ff09dd98ad35786','0.x.0::0',4294967301,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.3","won":true},"spend":null,"started":0.0066,"ended":0.0066}');
INSERT INTO "mullwork_entries" VALUES('f0330c6e8ff09dd98ad35786','0.z::0',4294967302,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0067,"spend":null,"started":0.0067,"ended":0.0067}');
INSERT INTO "mullwork_entries" VALUES('a27270bdb7911adaf9505923','0.0.0:af94467aec95f98c:0',4294967296,'{"id":"0.0.0","kind":"model","digest":"af94467aec95f98c","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"[1] notes.txt, lines 1-1\n```\nSix times seven is 42.\n```\n\ninterrupted\n\nAnswer from the passages above alone, and say so if they do not hold the answer.\nAfter each fact, put the number of its passage in square brackets, such as [1].","tool_calls":[]}]},"response":{"text":"42","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":58,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":58,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0023,"ended":0.0052}');
INSERT INTO "mullwork_entries" VALUES('a27270bdb7911adaf9505923','0.0.1:c8bc6b6bfcf1fc07:0',4294967298,'{"id":"0.0.1","kind":"model","digest":"c8bc6b6bfcf1fc07","repeat":0,"label":"mend citations","state":"started","request":{"model":"fake","messages":[{"role":"user","content":"[1] notes.txt, lines 1-1\n```\nSix times seven is 42.\n```\n\ninterrupted\n\nAnswer from the passages above alone, and say so if they do not hold the answer.\nAfter each fact, put the number of its passage in square brackets, such as [1].","tool_calls":[]},{"role":"assistant","content":"42","tool_calls":[]},{"role":"user","content":"Write that answer again with citations. After each fact, put the number of the passage that holds it in square brackets. The passages are numbered [1] to [1], and there are no others.","tool_calls":[]}]},"response":null,"spend":{"input_tokens":196,"output_tokens":8192,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":true},"started":0.0057,"ended":null}');
CREATE TABLE mullwork_format (number INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO "mullwork_format" VALUES(1,'runs and their journals');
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
INSERT INTO "mullwork_results" VALUES('d82c88b0220d4f8d526b41d7','{"run_id":"d82c88b0220d4f8d526b41d7","status":"completed","verdict":"unchecked","checked_by":[],"answer":"42 [1]","truncated":false,"detail":"not checked","usage":{"calls":2,"input_tokens":162,"output_tokens":3,"usd":null,"seconds":0.02,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":[],"trace_uri":"mullwork://runs/d82c88b0220d4f8d526b41d7/trace","notes":[],"data":{"citations":[{"number":1,"path":"notes.txt","lines":[1,1],"quote":"Six times seven is 42."}]}}');
INSERT INTO "mullwork_results" VALUES('f0330c6e8ff09dd98ad35786','{"run_id":"f0330c6e8ff09dd98ad35786","status":"completed","verdict":"unchecked","checked_by":[],"answer":"42","truncated":false,"detail":"not checked","usage":{"calls":1,"input_tokens":57,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":[],"trace_uri":"mullwork://runs/f0330c6e8ff09dd98ad35786/trace","notes":["The answer cites no passage."],"data":{"citations":[]}}');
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
INSERT INTO "mullwork_runs" VALUES('d82c88b0220d4f8d526b41d7','','c83b794b00205137b628cb86c19142886e6f2bfc6d8bc666650c1b2275ceaed4','completed',NULL,2,0,1,0,0,NULL,NULL,0.0,165,1.79828573697891712186e+09,1.79828573700199556353e+09,'{"strategy":"rag","task":"completed","verdict":"unchecked","usage":{"calls":2,"input_tokens":162,"output_tokens":3,"usd":null,"seconds":0.02,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('f0330c6e8ff09dd98ad35786','','639087f2f806d441d1ae344eae8117be73edced6a29303d503d3babd60c8dcbb','completed',NULL,2,0,1,0,0,NULL,NULL,0.0,58,1.79828573700268054005e+09,1.7982857370106742382e+09,'{"strategy":"rag","task":"stopped","verdict":"unchecked","usage":{"calls":1,"input_tokens":57,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('a27270bdb7911adaf9505923','','7463079a819e503b43d61f80751f0a74557cad9e7400b6db8f44429425ddd53e','running','24bddaaa92a1019b7ab3dde8',1,0,1,0,0,NULL,NULL,0.0,0,1.79828573701130843163e+09,1.79828573701145124439e+09,'{"strategy":"rag","task":"interrupted"}');
CREATE TABLE mullwork_spending (
            caller TEXT NOT NULL,
            at DOUBLE PRECISION NOT NULL,
            usd DOUBLE PRECISION NOT NULL,
            tokens BIGINT NOT NULL
        );
INSERT INTO "mullwork_spending" VALUES('',1.79828573700176811214e+09,0.0,165);
INSERT INTO "mullwork_spending" VALUES('',1.79828573701057291027e+09,0.0,58);
CREATE TABLE mullwork_workers (id TEXT PRIMARY KEY, lease_ends DOUBLE PRECISION NOT NULL);
CREATE INDEX mullwork_runs_by_caller ON mullwork_runs (caller, created);
CREATE INDEX mullwork_runs_by_status ON mullwork_runs (status, fingerprint);
CREATE INDEX mullwork_spending_by_caller ON mullwork_spending (caller, at);
COMMIT;
