<net name="branch" version="10" batch="1">
<layers>
<layer id="0" name="flag" type="Parameter" version="opset1"><data shape="" element_type="boolean"/><output><port id="0"></port></output></layer>
<layer id="1" name="x" type="Parameter" version="opset1"><data shape="1,4" element_type="f32"/><output><port id="0"><dim>1</dim><dim>4</dim></port></output></layer>
<layer id="2" name="if" type="If" version="opset8"><input><port id="0"></port><port id="1"><dim>1</dim><dim>4</dim></port></input><output><port id="2"><dim>1</dim><dim>4</dim></port></output>
<then_port_map><input external_port_id="1" internal_layer_id="0"/><output external_port_id="0" internal_layer_id="2"/></then_port_map>
<then_body><layers>
<layer id="0" name="p" type="Parameter" version="opset1"><data shape="?,4" element_type="f32"/><output><port id="0"><dim>-1</dim><dim>4</dim></port></output></layer>
<layer id="1" name="y" type="Relu" version="opset1"><input><port id="0"></port></input><output><port id="1"></port></output></layer>
<layer id="2" name="r2" type="Result" version="opset1"><input><port id="0"></port></input></layer>
</layers>
<edges>
<edge from-layer="0" from-port="0" to-layer="1" to-port="0"/>
<edge from-layer="1" from-port="1" to-layer="2" to-port="0"/>
</edges></then_body>
<else_port_map><input external_port_id="1" internal_layer_id="0"/><output external_port_id="0" internal_layer_id="2"/></else_port_map>
<else_body><layers>
<layer id="0" name="p" type="Parameter" version="opset1"><data shape="?,4" element_type="f32"/><output><port id="0"><dim>-1</dim><dim>4</dim></port></output></layer>
<layer id="1" name="y" type="Tanh" version="opset1"><input><port id="0"></port></input><output><port id="1"></port></output></layer>
<layer id="2" name="r2" type="Result" version="opset1"><input><port id="0"></port></input></layer>
</layers>
<edges>
<edge from-layer="0" from-port="0" to-layer="1" to-port="0"/>
<edge from-layer="1" from-port="1" to-layer="2" to-port="0"/>
</edges></else_body></layer>
<layer id="3" name="dims" type="ShapeOf" version="opset3"><data output_type="i64"/><input><port id="0"><dim>1</dim><dim>4</dim></port></input><output><port id="1"><dim>2</dim></port></output></layer>
<layer id="4" name="same" type="Reshape" version="opset1"><data special_zero="true"/><input><port id="0"><dim>1</dim><dim>4</dim></port><port id="1"><dim>2</dim></port></input><output><port id="2"><dim>1</dim><dim>4</dim></port></output></layer>
<layer id="5" name="r5" type="Result" version="opset1"><input><port id="0"></port></input></layer>
</layers>
<edges>
<edge from-layer="0" from-port="0" to-layer="2" to-port="0"/>
<edge from-layer="1" from-port="0" to-layer="2" to-port="1"/>
<edge from-layer="2" from-port="2" to-layer="3" to-port="0"/>
<edge from-layer="1" from-port="0" to-layer="4" to-port="0"/>
<edge from-layer="3" from-port="1" to-layer="4" to-port="1"/>
<edge from-layer="4" from-port="2" to-layer="5" to-port="0"/>
</edges>
</net>
