BEGIN TRANSACTION;
CREATE TABLE mullwork_calls (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            workspace TEXT NOT NULL,
            arguments TEXT NOT NULL,
            job TEXT NOT NULL
        );
INSERT INTO "mullwork_calls" VALUES('294c2e4195faab31738f1966','null','{}','{"strategy":"route","task":{"text":"completed","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{"routes":[{"name":"sums","strategy":"self_correct"},{"name":"words"}]},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('af4b2a68e04f22f68a9c4e10','null','{}','{"strategy":"route","task":{"text":"stopped","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{"routes":[{"name":"sums","strategy":"self_correct"},{"name":"words"}]},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":2,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('01814edee585b9bee11d47b0','null','{}','{"strategy":"route","task":{"text":"interrupted","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[],"scope":null},"options":{"routes":[{"name":"sums","strategy":"self_correct"},{"name":"words"}]},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"expect":"fix","rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
CREATE TABLE mullwork_entries (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            key TEXT NOT NULL,
            place BIGINT NOT NULL,
            entry TEXT NOT NULL,
            PRIMARY KEY (run_id, key)
        );
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"route","state":"done","request":{},"response":null,"spend":null,"started":0.0005,"ended":0.0389}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.0.0:ae46a701d5b89049:0',4294967297,'{"id":"0.0.0.0","kind":"effect","digest":"ae46a701d5b89049","repeat":0,"label":"budget left","state":"done","request":{},"response":{"calls":60,"tokens":300000,"usd":1.0,"seconds":899.9983},"spend":null,"started":0.0007,"ended":0.0018}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.0.1:99a2ed7cce94690e:0',4294967299,'{"id":"0.0.0.1","kind":"model","digest":"99a2ed7cce94690e","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"Choose the route that should handle a request. The routes:\n- sums\n- words\n- none: no route fits\n\nThe request:\n```\ncompleted\n```\n\nDo not answer the request. Reply with JSON alone: {\"route\": \"the route''s name\", \"reason\": \"why, in a few words\"}","tool_calls":[]}]},"response":{"text":"{\"route\": \"sums\"}","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":61,"output_tokens":5,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":61,"output_tokens":5,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0128,"ended":0.0338}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.0.2::0',4294967301,'{"id":"0.0.0.2","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0","summary":"sums, by llm","why":"the model gave no reason"},"spend":null,"started":0.0388,"ended":0.0388}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.1::0',4294967303,'{"id":"0.0.1","kind":"branch","digest":"","repeat":0,"label":"sums","state":"done","request":{},"response":null,"spend":null,"started":0.039,"ended":0.069}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.1.0.0::0',4294967304,'{"id":"0.0.1.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0392,"ended":0.0505}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.1.0.0.0.0:4aca60d54eb7d0ff:0',4294967305,'{"id":"0.0.1.0.0.0.0","kind":"model","digest":"4aca60d54eb7d0ff","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"completed","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":3,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":3,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0398,"ended":0.0435}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.1.0.0.0.1::0',4294967307,'{"id":"0.0.1.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.1.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0484,"ended":0.0484}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.1.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967308,'{"id":"0.0.1.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0473,"ended":0.048}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.1.0.0.1::0',4294967311,'{"id":"0.0.1.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.1.0.0","summary":"does not match the regex","attempt":"0.0.1.0.0.0.1"},"spend":null,"started":0.0505,"ended":0.0505}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.1.0.1::0',4294967313,'{"id":"0.0.1.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"done","request":{},"response":null,"spend":null,"started":0.0527,"ended":0.0688}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.1.0.1.0.0:4f2258c568bb3ffb:0',4294967314,'{"id":"0.0.1.0.1.0.0","kind":"model","digest":"4f2258c568bb3ffb","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"completed","tool_calls":[]},{"role":"assistant","content":"41","tool_calls":[]},{"role":"user","content":"That answer failed the check:\nThe answer does not match this regular expression: ^42$\n\nChange what is wrong, and reply with the whole new answer in the form asked for.","tool_calls":[]}]},"response":{"text":"42","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":46,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":46,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0534,"ended":0.0619}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.1.0.1.0.1::0',4294967316,'{"id":"0.0.1.0.1.0.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.1.0.1.0.1","label":"attempt 2","branch":"","answer":"42","reply":"42","error":null,"check_due":true,"check":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{"route":"sums","method":"llm","why":"the model gave no reason"}},"spend":null,"started":0.0691,"ended":0.0691}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.1.0.1.0.2.0:11e6deb26927bcb3:0',4294967317,'{"id":"0.0.1.0.1.0.2.0","kind":"check","digest":"11e6deb26927bcb3","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"spend":null,"started":0.0669,"ended":0.0678}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.1.0.1.1::0',4294967320,'{"id":"0.0.1.0.1.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.1.0.1","summary":"matches the regex","attempt":"0.0.1.0.1.0.1"},"spend":null,"started":0.0687,"ended":0.0687}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.1.0.2::0',4294967322,'{"id":"0.0.1.0.2","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.1.0.1","revises":"0.0.1.0.0"},"spend":null,"started":0.0689,"ended":0.0689}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.1.1::0',4294967323,'{"id":"0.0.1.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.1","summary":"matches the regex","attempt":"0.0.1.0.1.0.1"},"spend":null,"started":0.069,"ended":0.069}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.0.s::0',4294967325,'{"id":"0.0.s","kind":"record","digest":"","repeat":0,"label":":/route","state":"done","request":{},"response":{"route":"sums"},"spend":null,"started":0.0691,"ended":0.0691}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.x.0::0',4294967327,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.1.0.1.0.1","won":true},"spend":null,"started":0.0692,"ended":0.0692}');
INSERT INTO "mullwork_entries" VALUES('294c2e4195faab31738f1966','0.z::0',4294967328,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0692,"spend":null,"started":0.0692,"ended":0.0692}');
INSERT INTO "mullwork_entries" VALUES('af4b2a68e04f22f68a9c4e10','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"route","state":"done","request":{},"response":null,"spend":null,"started":0.0003,"ended":0.0137}');
INSERT INTO "mullwork_entries" VALUES('af4b2a68e04f22f68a9c4e10','0.0.0.0:ae46a701d5b89049:0',4294967297,'{"id":"0.0.0.0","kind":"effect","digest":"ae46a701d5b89049","repeat":0,"label":"budget left","state":"done","request":{},"response":{"calls":2,"tokens":300000,"usd":1.0,"seconds":899.9967},"spend":null,"started":0.0007,"ended":0.0033}');
INSERT INTO "mullwork_entries" VALUES('af4b2a68e04f22f68a9c4e10','0.0.0.1:dc2de44d9cada181:0',4294967299,'{"id":"0.0.0.1","kind":"model","digest":"dc2de44d9cada181","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"Choose the route that should handle a request. The routes:\n- sums\n- words\n- none: no route fits\n\nThe request:\n```\nstopped\n```\n\nDo not answer the request. Reply with JSON alone: {\"route\": \"the route''s name\", \"reason\": \"why, in a few words\"}","tool_calls":[]}]},"response":{"text":"{\"route\": \"sums\"}","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":60,"output_tokens":5,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":60,"output_tokens":5,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0046,"ended":0.0126}');
INSERT INTO "mullwork_entries" VALUES('af4b2a68e04f22f68a9c4e10','0.0.0.2::0',4294967301,'{"id":"0.0.0.2","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0","summary":"sums, by llm","why":"the model gave no reason"},"spend":null,"started":0.0137,"ended":0.0137}');
INSERT INTO "mullwork_entries" VALUES('af4b2a68e04f22f68a9c4e10','0.0.1::0',4294967303,'{"id":"0.0.1","kind":"branch","digest":"","repeat":0,"label":"sums","state":"dropped","request":{},"response":null,"spend":null,"started":0.0138,"ended":0.0263}');
INSERT INTO "mullwork_entries" VALUES('af4b2a68e04f22f68a9c4e10','0.0.1.0.0::0',4294967304,'{"id":"0.0.1.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.014,"ended":0.0254}');
INSERT INTO "mullwork_entries" VALUES('af4b2a68e04f22f68a9c4e10','0.0.1.0.0.0.0:8827b0dd4a9cec65:0',4294967305,'{"id":"0.0.1.0.0.0.0","kind":"model","digest":"8827b0dd4a9cec65","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"stopped","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":2,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":2,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0145,"ended":0.0209}');
INSERT INTO "mullwork_entries" VALUES('af4b2a68e04f22f68a9c4e10','0.0.1.0.0.0.1::0',4294967307,'{"id":"0.0.1.0.0.0.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.1.0.0.0.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0249,"ended":0.0249}');
INSERT INTO "mullwork_entries" VALUES('af4b2a68e04f22f68a9c4e10','0.0.1.0.0.0.2.0:bf19d5c6e2e903ca:0',4294967308,'{"id":"0.0.1.0.0.0.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0238,"ended":0.0244}');
INSERT INTO "mullwork_entries" VALUES('af4b2a68e04f22f68a9c4e10','0.0.1.0.0.1::0',4294967311,'{"id":"0.0.1.0.0.1","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.1.0.0","summary":"does not match the regex","attempt":"0.0.1.0.0.0.1"},"spend":null,"started":0.0254,"ended":0.0254}');
INSERT INTO "mullwork_entries" VALUES('af4b2a68e04f22f68a9c4e10','0.0.1.0.1::0',4294967313,'{"id":"0.0.1.0.1","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"dropped","request":{},"response":null,"spend":null,"started":0.0257,"ended":0.0263}');
INSERT INTO "mullwork_entries" VALUES('af4b2a68e04f22f68a9c4e10','0.0.1.0.1.0.w0::0',4294967314,'{"id":"0.0.1.0.1.0.w0","kind":"branch","digest":"","repeat":0,"label":"wrap-up","state":"done","request":{},"response":null,"spend":null,"started":0.0262,"ended":0.0263}');
INSERT INTO "mullwork_entries" VALUES('af4b2a68e04f22f68a9c4e10','0.0.s::0',4294967316,'{"id":"0.0.s","kind":"record","digest":"","repeat":0,"label":":/route","state":"done","request":{},"response":{"route":"sums"},"spend":null,"started":0.0263,"ended":0.0263}');
INSERT INTO "mullwork_entries" VALUES('af4b2a68e04f22f68a9c4e10','0.x.0::0',4294967317,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.1.0.0.0.1","won":true},"spend":null,"started":0.0264,"ended":0.0264}');
INSERT INTO "mullwork_entries" VALUES('af4b2a68e04f22f68a9c4e10','0.z::0',4294967318,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0264,"spend":null,"started":0.0264,"ended":0.0264}');
INSERT INTO "mullwork_entries" VALUES('01814edee585b9bee11d47b0','0.0.0::0',4294967296,'{"id":"0.0.0","kind":"branch","digest":"","repeat":0,"label":"route","state":"done","request":{},"response":null,"spend":null,"started":0.0003,"ended":0.0092}');
INSERT INTO "mullwork_entries" VALUES('01814edee585b9bee11d47b0','0.0.0.0:ae46a701d5b89049:0',4294967297,'{"id":"0.0.0.0","kind":"effect","digest":"ae46a701d5b89049","repeat":0,"label":"budget left","state":"done","request":{},"response":{"calls":60,"tokens":300000,"usd":1.0,"seconds":899.9987},"spend":null,"started":0.0005,"ended":0.0013}');
INSERT INTO "mullwork_entries" VALUES('01814edee585b9bee11d47b0','0.0.0.1:b49ab9d309bcc1ab:0',4294967299,'{"id":"0.0.0.1","kind":"model","digest":"b49ab9d309bcc1ab","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"Choose the route that should handle a request. The routes:\n- sums\n- words\n- none: no route fits\n\nThe request:\n```\ninterrupted\n```\n\nDo not answer the request. Reply with JSON alone: {\"route\": \"the route''s name\", \"reason\": \"why, in a few words\"}","tool_calls":[]}]},"response":{"text":"{\"route\": \"sums\"}","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":61,"output_tokens":5,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":61,"output_tokens":5,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.002,"ended":0.0084}');
INSERT INTO "mullwork_entries" VALUES('01814edee585b9bee11d47b0','0.0.0.2::0',4294967301,'{"id":"0.0.0.2","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0","summary":"sums, by llm","why":"the model gave no reason"},"spend":null,"started":0.0092,"ended":0.0092}');
INSERT INTO "mullwork_entries" VALUES('01814edee585b9bee11d47b0','0.0.1::0',4294967303,'{"id":"0.0.1","kind":"branch","digest":"","repeat":0,"label":"sums","state":"started","request":{},"response":null,"spend":null,"started":0.0093,"ended":null}');
INSERT INTO "mullwork_entries" VALUES('01814edee585b9bee11d47b0','0.0.1.0.0::0',4294967304,'{"id":"0.0.1.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"started","request":{},"response":null,"spend":null,"started":0.0095,"ended":null}');
INSERT INTO "mullwork_entries" VALUES('01814edee585b9bee11d47b0','0.0.1.0.0.0.0:bd9b7d993116ca59:0',4294967305,'{"id":"0.0.1.0.0.0.0","kind":"model","digest":"bd9b7d993116ca59","repeat":0,"label":"","state":"started","request":{"model":"fake","messages":[{"role":"user","content":"interrupted","tool_calls":[]}]},"response":null,"spend":{"input_tokens":44,"output_tokens":8192,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":true},"started":0.0099,"ended":null}');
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
INSERT INTO "mullwork_progress" VALUES('294c2e4195faab31738f1966',4294967296,0,'"route"');
INSERT INTO "mullwork_progress" VALUES('294c2e4195faab31738f1966',4294967297,0,'"sums"');
INSERT INTO "mullwork_progress" VALUES('294c2e4195faab31738f1966',4294967298,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('294c2e4195faab31738f1966',4294967299,0,'"attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('294c2e4195faab31738f1966',4294967300,0,'"attempt 2"');
INSERT INTO "mullwork_progress" VALUES('294c2e4195faab31738f1966',4294967301,0,'"attempt 2: matches the regex"');
INSERT INTO "mullwork_progress" VALUES('294c2e4195faab31738f1966',4294967302,0,'"attempt 2: matches the regex"');
INSERT INTO "mullwork_progress" VALUES('af4b2a68e04f22f68a9c4e10',4294967296,0,'"route"');
INSERT INTO "mullwork_progress" VALUES('af4b2a68e04f22f68a9c4e10',4294967297,0,'"sums"');
INSERT INTO "mullwork_progress" VALUES('af4b2a68e04f22f68a9c4e10',4294967298,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('af4b2a68e04f22f68a9c4e10',4294967299,0,'"attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('af4b2a68e04f22f68a9c4e10',4294967300,0,'"attempt 2"');
INSERT INTO "mullwork_progress" VALUES('af4b2a68e04f22f68a9c4e10',4294967301,0,'"wrap-up"');
INSERT INTO "mullwork_progress" VALUES('01814edee585b9bee11d47b0',4294967296,0,'"route"');
INSERT INTO "mullwork_progress" VALUES('01814edee585b9bee11d47b0',4294967297,0,'"sums"');
INSERT INTO "mullwork_progress" VALUES('01814edee585b9bee11d47b0',4294967298,0,'"attempt 1"');
CREATE TABLE mullwork_results (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            result TEXT NOT NULL
        );
INSERT INTO "mullwork_results" VALUES('294c2e4195faab31738f1966','{"run_id":"294c2e4195faab31738f1966","status":"completed","verdict":"verified","checked_by":["regex"],"answer":"42","truncated":false,"detail":"matches the regex on attempt 2","usage":{"calls":3,"input_tokens":110,"output_tokens":7,"usd":null,"seconds":0.07,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["route: sums, by llm (the model gave no reason)","sums: matches the regex","  attempt 1: does not match the regex","  attempt 2: matches the regex"],"trace_uri":"mullwork://runs/294c2e4195faab31738f1966/trace","notes":[],"data":{"route":"sums","method":"llm","why":"the model gave no reason"}}');
INSERT INTO "mullwork_results" VALUES('af4b2a68e04f22f68a9c4e10','{"run_id":"af4b2a68e04f22f68a9c4e10","status":"stopped","verdict":"rejected","checked_by":["regex"],"answer":"41","truncated":false,"detail":"the calls budget ran out; does not match the regex on attempt 1","usage":{"calls":2,"input_tokens":62,"output_tokens":6,"usd":null,"seconds":0.03,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["route: sums, by llm (the model gave no reason)","sums: cut short","  attempt 1: does not match the regex"],"trace_uri":"mullwork://runs/af4b2a68e04f22f68a9c4e10/trace","notes":[],"data":{"route":"sums","method":"llm","why":"the model gave no reason"}}');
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
INSERT INTO "mullwork_runs" VALUES('294c2e4195faab31738f1966','','61a1c521f3c2c85d73a6c4421e04c9242d749c78bce6cd0713482eba45d13fc6','completed',NULL,2,0,1,0,0,NULL,NULL,0.0,117,1.7985801722781302929e+09,1.7985801723552908897e+09,'{"strategy":"route","task":"completed","verdict":"verified","usage":{"calls":3,"input_tokens":110,"output_tokens":7,"usd":null,"seconds":0.07,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('af4b2a68e04f22f68a9c4e10','','702bdb5f10a225a28e3591e700f29f9f64a2d64ab98b08f64d0278e2fd4ee7e0','stopped',NULL,2,0,1,0,0,NULL,NULL,0.0,68,1.79858017236115026475e+09,1.79858017239639735224e+09,'{"strategy":"route","task":"stopped","verdict":"rejected","usage":{"calls":2,"input_tokens":62,"output_tokens":6,"usd":null,"seconds":0.03,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('01814edee585b9bee11d47b0','','f3e0a8b272fb840cf42f456cc868eb6481fb823f52442088ba40ed17bacc3c79','running','6886e5311cd26a0adfcc0aea',1,0,1,0,0,NULL,NULL,0.0,0,1.79858017240064573284e+09,1.79858017240085244175e+09,'{"strategy":"route","task":"interrupted"}');
CREATE TABLE mullwork_spending (
            caller TEXT NOT NULL,
            at DOUBLE PRECISION NOT NULL,
            usd DOUBLE PRECISION NOT NULL,
            tokens BIGINT NOT NULL
        );
INSERT INTO "mullwork_spending" VALUES('',1.79858017235497808462e+09,0.0,117);
INSERT INTO "mullwork_spending" VALUES('',1.79858017239622974391e+09,0.0,68);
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
