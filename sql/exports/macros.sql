-- Ordinary text skips the call into Python, where `outputs/escaping.py` has the rules.
create or replace temp macro csv_text(cell) as
case when regexp_matches(cell, '^[^\pL\pN#]|[^\PC\n]') then to_csv_text(cell) else cell end;

-- So that no node's name equals another's once that has been escaped.
create or replace temp macro csv_name(cell) as regexp_replace(replace(cell, '\', '\u005c'), '^''', '\\u0027');

create or replace temp macro xml_text(cell) as
case
    when typeof(cell) = 'VARCHAR' and regexp_matches(cell::varchar, '[^\pL\pM\pN_]') then to_xml_text(cell::varchar)
    else cell::varchar
end;

-- Each is null for a null value.
create or replace temp macro xml_attribute(name, cell) as ' ' || name || '="' || xml_text(cell) || '"';

create or replace temp macro graphml_data(name, cell) as '<data key="' || name || '">' || xml_text(cell) || '</data>';

create or replace temp macro attvalue(name, cell) as '<attvalue for="' || name || '" value="' || cell || '"/>';

-- In GEXF both ends of an interval are part of it.
create or replace temp macro on_day(day) as ' start="' || day || '" end="' || day || '"/>';

create or replace temp macro daily_value(name, cell, day) as
'<attvalue for="' || name || '" value="' || cell || '"' || on_day(day);

create or replace temp macro spells(days) as
'<spells>' || array_to_string(list_transform(days, lambda one: '<spell' || on_day(one.day)), '') || '</spells>';
